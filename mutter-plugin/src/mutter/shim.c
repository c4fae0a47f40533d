#include "shim.h"

gboolean
shim_is_display (gpointer object)
{
  return G_TYPE_CHECK_INSTANCE_TYPE (object, meta_display_get_type ());
}

gboolean
shim_is_window_actor (gpointer object)
{
  return META_IS_WINDOW_ACTOR (object);
}

ClutterInputMethodClass *
shim_input_method_class (ClutterInputMethod *input_method)
{
  return CLUTTER_INPUT_METHOD_GET_CLASS (input_method);
}

gboolean
shim_surface_shows (struct wl_resource *surface, MetaWindow *window)
{
#if GNOME_RELEASE >= 46
  gpointer data = wl_resource_get_user_data (surface);

  return META_IS_WAYLAND_SURFACE (data) && meta_wayland_surface_get_window (data) == window;
#else
  /* GNOME 45 does not export the link from a surface to its window. */
  pid_t pid;

  wl_client_get_credentials (wl_resource_get_client (surface), &pid, NULL, NULL);
  return pid == meta_window_get_pid (window);
#endif
}

struct wl_client *
shim_next_client (struct wl_display *display, struct wl_client *client)
{
  struct wl_list *clients = wl_display_get_client_list (display);
  struct wl_list *next = client ? wl_client_get_link (client)->next : clients->next;

  return next == clients ? NULL : wl_client_from_link (next);
}
