/* The headers that bindgen reads, and wrappers for the macros and inline functions that it cannot. */
#pragma once

#include <clutter/clutter.h>
#include <meta/compositor.h>
#include <meta/display.h>
#include <meta/meta-backend.h>
#include <meta/meta-context.h>
#include <meta/meta-cursor-tracker.h>
#include <meta/meta-idle-monitor.h>
#include <meta/meta-selection.h>
#include <meta/meta-selection-source.h>
#include <meta/meta-wayland-compositor.h>
#include <meta/meta-window-actor.h>
#include <meta/meta-workspace-manager.h>
#include <meta/util.h>
#include <meta/window.h>
#include <meta/workspace.h>
#include <wayland-server-core.h>

#if GNOME_RELEASE >= 46
#include <meta/meta-wayland-surface.h>
#endif
#if GNOME_RELEASE < 48
#include <meta/compositor-mutter.h>
#endif

gboolean shim_is_display (gpointer object);
gboolean shim_is_window_actor (gpointer object);
ClutterInputMethodClass *shim_input_method_class (ClutterInputMethod *input_method);

/* Whether a wl_surface resource shows this window. */
gboolean shim_surface_shows (struct wl_resource *surface, MetaWindow *window);

/* The client after `client`, or the first after NULL; NULL at the end. */
struct wl_client *shim_next_client (struct wl_display *display, struct wl_client *client);
