"""The methods by name. To add one, write its class and give it a line in `_BUILT_IN`.

Nothing heavy is imported here: the command line reads the names for its help.
"""

from __future__ import annotations

import inspect
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from trilume.core.errors import InputError
from trilume.core.recognition.methods.interface import Method
from trilume.core.recognition.methods.plugins import blamed_on, imported, is_reference

if TYPE_CHECKING:
    from trilume.core.recognition.settings import Settings

# Name: the class, below this package, and what the window calls it.
_BUILT_IN = {
    "default": ("default.method:DefaultMethod", "Best available"),
    "wp": ("published.wavelet_pca:WaveletPca", "Wavelet PCA, nearest centre (wp)"),
    "wpn": ("published.wavelet_pca:WaveletPcaLines", "Wavelet PCA, feature lines (wpn)"),
    "wpl": ("published.wavelet_pca:WaveletLda", "Wavelet PCA and LDA (wpl)"),
    "wpln": ("published.wavelet_pca:WaveletLdaLines", "Wavelet PCA, LDA, feature lines (wpln)"),
    "subbands": ("published.weighted_subbands:WeightedSubbands", "Weighted subbands (subbands)"),
}
METHODS = tuple(_BUILT_IN)
"""The names of the methods that come with Trilume."""
_PREDICTIONS = "decision_function", "predict_proba", "predict"
_registered: dict[str, Any] = {}


def register_method(name: str, method: Any) -> None:
    """Let `Settings(method=name)` stand for a `Method` class, or for a scikit-learn classifier on wavelet features."""
    if name in _BUILT_IN or is_reference(name) or not name.strip():
        raise InputError(f"a method cannot be registered as {name!r}; choose a plain name that is not built in")
    _registered[name] = _checked(name, method)


def check_method_name(name: str) -> None:
    """Refuse a name that can stand for no method. No file is read."""
    if name not in _BUILT_IN and name not in _registered and not is_reference(name):
        raise InputError(f"method is one of {', '.join([*METHODS, *_registered])}, or FILE.py:NAME, not {name}")


def method_title(name: str) -> str:
    """What to call a method in a list or a legend."""
    return _BUILT_IN[name][1] if name in _BUILT_IN else name.replace("\\", "/").rpartition("/")[2]


def method_options(name: str) -> tuple[str, ...]:
    """The options that a method takes. This runs the file that a name such as `file.py:Name` points to."""
    found = _found(name)
    if _is_method(found):
        return _parameters(found)
    return (*_parameters(_found("wp")), *_parameters(found if isinstance(found, type) else type(found)))


def new_method(settings: Settings) -> Method:
    """The method that `settings` name, with its options, not yet fitted."""
    name, found = settings.method, _found(settings.method)
    known = method_options(name)
    if unknown := [option for option in settings.options if option not in known]:
        raise InputError(f"{name} has no option {unknown[0]}; it has {', '.join(known) or 'none'}")
    shared = {field.name: getattr(settings, field.name) for field in fields(settings)}
    with blamed_on(name):
        if _is_method(found):
            given = {key: shared[key] for key in known if shared.get(key) is not None}
            method = found(**given | dict(settings.options))
        else:
            from trilume.core.recognition.methods.published.wavelet_pca import WaveletPca, with_classifier

            own = _parameters(WaveletPca)
            given = {key: shared[key] for key in own if shared.get(key) is not None}
            given |= {key: value for key, value in settings.options.items() if key in own}
            method = with_classifier(found, {k: v for k, v in settings.options.items() if k not in own})(**given)
    method.name = method_title(name) if is_reference(name) else name
    return method


def options_of(method: Method) -> dict[str, Any]:
    """The options that a method was made with, defaults included, as far as it keeps them under their names."""
    return {name: getattr(method, name) for name in _parameters(type(method)) if hasattr(method, name)}


def _found(name: str) -> Any:
    check_method_name(name)
    if name in _BUILT_IN:
        return imported(f"{__package__}.{_BUILT_IN[name][0]}")
    return _registered[name] if name in _registered else _checked(name, imported(name))


def _checked(name: str, found: Any) -> Any:
    if not _is_method(found) and not (hasattr(found, "fit") and any(hasattr(found, each) for each in _PREDICTIONS)):
        raise InputError(f"{name} is neither a subclass of Method nor a scikit-learn classifier")
    return found


def _is_method(found: Any) -> bool:
    return isinstance(found, type) and issubclass(found, Method)


def _parameters(made: type) -> tuple[str, ...]:
    parameters = inspect.signature(made).parameters.values()
    return tuple(each.name for each in parameters if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY))
