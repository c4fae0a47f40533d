"""Every control of other people's apps, acted on by ref and judged by a witness inside the app."""

import contextlib
import sysconfig
from functools import partial

import pytest

from sweep.browser import Gallery
from sweep.report import count, describe, table
from sweep.run import act_on, sweep
from sweep.toolkit import Demo
from sweep.verdict import Action, Verdict

# The wait for changes would hide a reply that comes before the app has the input.
pytestmark = [pytest.mark.once, pytest.mark.unobserved]

LIBRARIES = {"mui": "mui.jsx", "radix": "radix.jsx", "jquery": "jquery-ui.js"}
APPS = {
    f"{library}-{browser}": partial(Gallery, browser, entry)
    for library, entry in LIBRARIES.items()
    for browser in ("chromium", "firefox")
}
QT_EXAMPLES = f"/usr/lib/{sysconfig.get_config_var('MULTIARCH')}/qt6/examples/widgets"
APPS |= {
    "gtk3-factory": partial(Demo, "gtk3", ["gtk3-widget-factory"], "factory"),
    "gtk4-factory": partial(Demo, "gtk4", ["gtk4-widget-factory"], "GTK Widget Factory"),
    "adwaita-demo": partial(Demo, "gtk4", ["adwaita-1-demo"], "Adwaita Demo"),
    "qt-gallery": partial(Demo, "qt", [f"{QT_EXAMPLES}/gallery/bin/gallery"], "Widget Gallery"),
}
# The slice takes each browser and each GTK once. Qt's examples are too large a package for it.
SLICED_APPS = ["mui-chromium", "radix-firefox", "gtk3-factory", "adwaita-demo"]
SLICE = 6


@pytest.fixture
def swept(desktop, agent, capsys):
    """Sweeps an app, and prints a plus for each action that is done and an account of each other."""

    def sweep_app(app, most=None):
        results = []
        with capsys.disabled():
            for result in sweep(partial(APPS[app], desktop, agent), most):
                results.append(result)
                is_done = result.verdict is Verdict.DONE
                print("+" if is_done else f"\n{app}: {describe(result)}\n", end="", flush=True)
        assert results, "no control was swept"
        return results

    return sweep_app


@pytest.fixture(scope="module")
def whole_sweep(request):
    """The results of each app that has been swept whole. Their table is printed at the end."""
    results_by_app = {}
    yield results_by_app
    with request.config.pluginmanager.getplugin("capturemanager").global_and_fixture_disabled():
        print(f"\n\n{table(results_by_app)}")


@pytest.mark.parametrize("app", SLICED_APPS)
def test_a_slice_of_the_controls(swept, app):
    results = swept(app, SLICE)
    assert count(results, Verdict.FALSE_SUCCESS) == 0
    # The whole sweep allows some refusals, and a slice is too small to hold them to the same share.
    assert count(results, Verdict.DONE) >= len(results) * 2 / 3


@pytest.mark.slow
@pytest.mark.parametrize("app", APPS)
def test_every_control(swept, whole_sweep, app):
    whole_sweep[app] = swept(app)
    assert count(whole_sweep[app], Verdict.FALSE_SUCCESS) == 0


@pytest.mark.slow
@pytest.mark.parametrize("app", APPS)
def test_the_witness_sees_a_click_that_goes_astray(desktop, agent, app):
    with contextlib.closing(APPS[app](desktop, agent)) as subject:
        meant, other, *_ = subject.controls()
        result = act_on(subject, Action(meant), subject.fresh_ref(other))
    assert result.verdict is Verdict.FALSE_SUCCESS and f"press [{other.id}]" in result.reason


@pytest.mark.slow
def test_the_totals(swept, whole_sweep):
    whole_sweep.update({app: swept(app) for app in APPS if app not in whole_sweep})
    results = [result for results in whole_sweep.values() for result in results]
    assert len(results) >= 1000
    assert count(results, Verdict.FALSE_SUCCESS) == 0
    assert count(results, Verdict.DONE) >= 0.97 * len(results)
