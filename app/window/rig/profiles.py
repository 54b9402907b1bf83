"""Where the window keeps rig profiles."""

from dataclasses import replace
from typing import Protocol

from trilume.core.devices import (
    Profile,
    activate,
    active_profile,
    find_profile,
    profile_path,
    save_profile,
    saved_profiles,
)


class Profiles(Protocol):
    """Named profiles, of which one is active."""

    def names(self) -> list[str]:
        """All of them."""

    def has(self, name: str) -> bool:
        """Whether saving under this name would replace one."""

    def active(self) -> Profile | None:
        """The one in use when the window was last open."""

    def activate(self, name: str) -> Profile:
        """Switch to another."""

    def save(self, profile: Profile) -> None:
        """Keep a profile under its name, and make it the active one."""


class SavedProfiles:
    """The user's own, shared with the command line."""

    def names(self) -> list[str]:
        return list(saved_profiles())

    def has(self, name: str) -> bool:
        return profile_path(name).exists()

    def active(self) -> Profile | None:
        return active_profile()

    def activate(self, name: str) -> Profile:
        activate(name)
        return replace(find_profile(name), name=name)

    def save(self, profile: Profile) -> None:
        save_profile(profile)


class PassingProfiles:
    """Kept in memory, so that the demo leaves the user's own alone."""

    def __init__(self, first: Profile) -> None:
        self._all = {first.name: first}
        self._active = first

    def names(self) -> list[str]:
        return list(self._all)

    def has(self, name: str) -> bool:
        return name in self._all

    def active(self) -> Profile:
        return self._active

    def activate(self, name: str) -> Profile:
        self._active = self._all[name]
        return self._active

    def save(self, profile: Profile) -> None:
        self._all[profile.name] = self._active = profile
