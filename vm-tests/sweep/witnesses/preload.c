/* Preloaded into an app, this runs the Python module named by SWEEP_WITNESS on the app's own main loop.
 * GTK and Qt both run GLib's default context, and their Python bindings can wrap widgets that they did not make. */

#include <Python.h>
#include <glib.h>

static gboolean start_witness(gpointer module)
{
    Py_InitializeEx(0);
    if (!PyImport_ImportModule(module)) {
        PyErr_Print();
        abort();
    }
    /* The bindings take the interpreter's lock for each callback. */
    PyEval_SaveThread();
    return G_SOURCE_REMOVE;
}

__attribute__((constructor)) static void on_load(void)
{
    /* The programs that the app starts get no witness. */
    unsetenv("LD_PRELOAD");
    g_idle_add_full(G_PRIORITY_DEFAULT, start_witness, g_strdup(getenv("SWEEP_WITNESS")), g_free);
}
