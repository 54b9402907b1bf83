"""The window's pages. Each is imported and built when it is first wanted, so that the window opens at once."""

from collections.abc import Callable, Iterator, Mapping
from pkgutil import resolve_name

from PySide6.QtWidgets import QStackedWidget

from trilume.app.window.page import Page
from trilume.app.window.workers import Latest
from trilume.app.window.workspace import Workspace

# In the order of the job. A page's icon is assets/icons/NAME.svg, in lower case.
PAGES = {
    "Calibrate": "trilume.app.window.calibrate.page:CalibratePage",
    "Enrol": "trilume.app.window.enrol.page:EnrolPage",
    "Identify": "trilume.app.window.identify.page:IdentifyPage",
    "Attendance": "trilume.app.window.attendance.page:AttendancePage",
    "Gallery": "trilume.app.window.gallery.page:GalleryPage",
    "Scan": "trilume.app.window.scan.page:ScanPage",
    "Collect": "trilume.app.window.collect.page:CollectPage",
    "Evaluate": "trilume.app.window.evaluate.page:EvaluatePage",
}
GALLERY_PAGES = "Enrol", "Identify", "Attendance", "Gallery"
"""Those that cannot be opened while the gallery is locked."""


class Pages(Mapping[str, Page]):
    """By name. Asking for one builds it and puts it in the stack."""

    def __init__(self, workspace: Workspace, stack: QStackedWidget) -> None:
        self._workspace, self._stack = workspace, stack
        self.built: dict[str, Page] = {}
        self._imports = Latest(workspace.workers)

    def once_built(self, name: str, call: Callable[[], object]) -> None:
        """Have `call()` made once a page is ready to be shown, unless another is wanted first.

        It is imported off the UI thread, and the window answers once more between building it and showing it.
        """

        def build(_: object) -> None:
            if name not in GALLERY_PAGES or not self._workspace.locked:
                self.__getitem__(name)
            self._imports.load(lambda _: None, lambda _: call())

        self._imports.drop()
        if name in self.built:
            call()
        else:
            self._imports.load(lambda _: resolve_name(PAGES[name]), build)

    def __getitem__(self, name: str) -> Page:
        if name not in self.built:
            self.built[name] = resolve_name(PAGES[name])(self._workspace)
            self._stack.addWidget(self.built[name])
        return self.built[name]

    def __contains__(self, name: object) -> bool:
        return name in PAGES

    def __iter__(self) -> Iterator[str]:
        return iter(PAGES)

    def __len__(self) -> int:
        return len(PAGES)
