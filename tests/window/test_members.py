"""The list of members, sharing it, and who is inside."""

import threading
from datetime import datetime, timedelta

import httpx

from trilume.app.window.rig.simulation import CAST
from trilume.core import Gallery, Photo, Recogniser, render_capture
from trilume.core.server import Listening, Owner, Server, pairing_code


def await_idle_threads():
    """The web framework's belong to the process, and end by themselves after ten seconds."""
    for thread in threading.enumerate():
        if thread.name.startswith("AnyIO"):
            thread.join(60)


def test_a_list_is_imported_and_changed_in_the_table(operator, enrol, picks, tmp_path):
    enrol("Ada")
    (sheet := tmp_path / "list.csv").write_bytes(
        "number;name;ends\n1;Ada;\n2;Zoë;01/02/2020\n3;Bo;\n4;B.;".encode("cp1252")
    )
    user = operator.start()
    page = user.go("Gallery")
    user.until(lambda: page.people.entry(0) and not page.people.entry(0)[1].allGray())
    picks.append(sheet)
    user.menu("Import", "A list of members…")
    for question in "How was this file saved?", "Which comes first":
        user.sees(question)
        user.click("Go on")
    user.sees("3 new, 1 changed")
    assert user.find("Changes").rows[:2] == [("Ada (1)", "gets this number"), ("Zoë (2)", "new; ends 2020-02-01")]
    assert user.workspace.gallery.count() == 1
    user.click("Import")
    user.sees("4 people")

    user.choose("View", "Table")
    table = page.members.table

    def shows(*expected):
        user.until(lambda: [(row[0], row[2]) for row in table.rows] == list(expected))

    shows(("Ada", "Active"), ("B.", "No face"), ("Bo", "No face"), ("Zoë", "Ended"))
    user.type("Search", "b")
    shows(("B.", "No face"), ("Bo", "No face"))
    user.click("Select all")
    user.click("Merge…")
    user.choose("Keep", "Bo")
    user.click("Merge")
    shows(("Bo", "No face"))
    page.members.search.clear()
    user.choose("Show", "No face yet")
    shows(("Bo", "No face"), ("Zoë", "Ended"))
    user.click("Select all")
    user.click("Suspend")
    user.sees("Suspend 2 members?")
    user.click("Suspend")
    shows(("Bo", "Suspended"), ("Zoë", "Suspended"))
    user.click("Select all")
    user.click("Delete…")
    user.click("Delete")
    user.sees("Deleted 2 members")
    assert [(each.name, each.status) for each in user.workspace.gallery.people()] == [("Ada", "active")]


def test_the_switch_serves_the_gallery_also_after_a_restart(operator, enrol):
    enrol("Ada")
    user = operator.start()
    user.go("Gallery")
    user.click("Share…")
    user.find("Port").setValue(0)
    user.click("Serve this gallery while Trilume is open")
    address = user.sees("Serving at http://127.0.0.1:").split()[-1]
    user.click("New token…")
    user.type("Name", "Office")
    user.choose("May", "Read, identify and change")
    user.click("Make it")
    asking = {"headers": {"Authorization": f"Bearer {user.find('Secret').text()}"}, "trust_env": False, "timeout": 60}
    user.click("Close")
    assert httpx.patch(f"{address}/v1/members/1", json={"suspended": True}, **asking).is_success
    user.sees("Not let in: membership is suspended")

    user.quit()
    user.start().go("Gallery")
    address = user.until(lambda: user.workspace.server.address)
    assert httpx.get(f"{address}/v1/members", **asking).is_success
    user.click("Share…")
    user.until(lambda: user.find("Tokens").rows)
    user.find("Tokens").selectRow(0)
    user.click("Revoke…")
    user.click("Revoke")
    user.sees("Office is revoked")
    assert httpx.get(f"{address}/v1/members", **asking).status_code == 401
    user.click("Close")
    await_idle_threads()


def test_a_paired_window_asks_the_owner_and_never_its_own_gallery(operator, rig, enrol, monkeypatch):
    for name in "entrance.VERDICT_S", "pairing.VERDICT_S", "routes.entrances._LATEST_SEARCH_S":
        monkeypatch.setattr(f"trilume.core.server.{name}", 120)
    enrol("Bo")
    user = operator.start()
    user.go("Identify")
    with Gallery.in_memory() as gallery:
        (recogniser := Recogniser(gallery)).enroll("Ada", [render_capture(CAST["Ada"])])
        with Server(Owner(recogniser), Listening(port=0, tls=True)) as server:
            user.click("Set up the desk…")
            user.choose("This entrance leads", "Out")
            user.tab("Owner")
            user.type("Owner's address", server.address)
            user.type("Code", pairing_code(gallery, "Back"))
            user.click("Pair")
            user.sees("as Back")
            user.click("Save")
            assert [user.identify(name) for name in ("Ada", "Bo")] == ["Ada", "Unknown"]
            user.click("Let someone in…")
            assert "Find" not in [each.accessibleName() for each in user.visible()]
            user.click("Let in")
            user.sees("Someone is let in.")
            assert [(e.kind, e.person, e.entrance) for e in gallery.history()[:1]] == [("let in", None, "Back")]
        user.sees("The door stays shut")
        user.click("Let someone in…")
        user.click("Let in")
        user.sees("its history lacks this")
        assert user.identify("Bo") == "Cannot identify"
        assert [(stay.person, stay.departure.entrance) for stay in gallery.stays()] == [("Ada", "Back")]
    await_idle_threads()


def test_a_visit_is_ended_and_corrected_by_hand(operator):
    arrived = datetime.now().replace(microsecond=0) - timedelta(hours=3)
    with Gallery.open(create=True) as gallery:
        gallery.check_in(gallery.add_member("Ada").id, arrived)
    user = operator.start()
    visits = user.go("Attendance").listings["Visits"].table
    user.sees("Inside now: 1")
    user.click("Check out by hand…")
    user.type("Find", "ada")
    user.until(lambda: user.find("Person").currentData())
    user.click("Check out")
    user.sees("Inside now: 0")
    visits.selectRow(0)
    user.click("Correct…")
    user.choose("What is wrong", "It was at another time")
    user.find("Time").setDateTime(user.find("Time").dateTime().addSecs(3600))
    user.click("Correct")
    user.until(lambda: [row[4][:3] for row in visits.rows] == ["2:0"])
    user.tab("Totals")
    user.until(
        lambda: (
            [(row[0], row[2], row[4][:3]) for row in user.page.listings["Totals"].table.rows] == [("Ada", "1", "2:0")]
        )
    )


def test_a_member_from_a_photo_has_a_portrait_on_the_identify_page(operator, rig, models):
    with Gallery.open(create=True) as gallery:
        assert Recogniser(gallery).enroll("Ada", [Photo(render_capture(CAST["Ada"]).frames[0])]).person
    user = operator.start()
    page = user.go("Identify")
    user.identify("Ada")
    assert not user.until(lambda: page.candidates.columns[0][2].image).allGray()
