"""The witness inside a GTK 3 app. It marks an accessible by its help text."""

import gi

gi.require_version("Gdk", "3.0")
gi.require_version("Gtk", "3.0")
from gi.repository import Gdk, Gtk
from gtk_witness import GtkWitness, ancestry, quiet

INPUTS = {
    Gdk.EventType.BUTTON_PRESS: "press",
    Gdk.EventType.SCROLL: "input",
    Gdk.EventType.KEY_PRESS: "input",
}


class Gtk3Witness(GtkWitness):
    def __init__(self):
        super().__init__()
        self.tree_rows = {}
        Gdk.event_handler_set(self.on_event)

    def on_event(self, event, *_):
        if event.type in INPUTS and (control := self.receiver_of(event)):
            self.record(INPUTS[event.type], control)
        Gtk.main_do_event(event)

    def receiver_of(self, event):
        widget = Gtk.get_event_widget(event)
        if event.type == Gdk.EventType.KEY_PRESS:
            widget = widget.get_focus() if isinstance(widget, Gtk.Window) else None
        elif isinstance(widget, Gtk.ListBox):
            widget = widget.get_row_at_y(int(event.get_coords()[-1]))
        elif isinstance(widget, Gtk.TreeView) and event.window == widget.get_bin_window():
            place = widget.get_path_at_pos(*map(int, event.get_coords()[-2:]))
            return place and self.tree_rows.get((widget, str(place[0])))
        return next((self.by_widget[w] for w in ancestry(widget) if w in self.by_widget), None)

    def children(self, widget):
        children = []
        if isinstance(widget, Gtk.Container):
            widget.forall(children.append)
        return children

    def attach(self, widget, control):
        widget.get_accessible().set_help_text(control.mark)

    def on_edit_end(self, entry, handler):
        entry.connect("focus-out-event", handler)
        entry.connect("activate", handler)

    def switch_to(self, page):
        parent = page.get_parent()
        if isinstance(parent, Gtk.Stack):
            parent.set_visible_child(page)
        elif parent.page_num(page) >= 0:
            parent.set_current_page(parent.page_num(page))

    def is_menu_item(self, widget):
        return isinstance(widget, Gtk.MenuItem | Gtk.ModelButton)

    def ends_the_sweep(self, widget):
        return widget.get_style_context().has_class("titlebutton") or super().ends_the_sweep(widget)

    def watch(self, widget, via):
        if isinstance(widget, Gtk.Popover | Gtk.SeparatorMenuItem):
            pass
        elif isinstance(widget, Gtk.MenuButton):
            control = self.control(widget, "button", via, "clicked")
            if popup := widget.get_popover() or widget.get_popup():
                self.visit_children(popup, [*via, control.id])
        elif isinstance(widget, Gtk.MenuItem):
            # A submenu opens when the pointer rests on its item, so no signal stands for a click there.
            control = self.control(widget, "menuitem", via, None if widget.get_submenu() else "activate")
            if widget.get_submenu():
                self.visit_children(widget.get_submenu(), [*via, control.id])
        elif isinstance(widget, Gtk.RadioButton):
            self.radio_button(widget, via)
        elif isinstance(widget, Gtk.CheckButton):
            self.checkable(widget, "checkbox", via, "toggled")
        elif isinstance(widget, Gtk.Expander):
            self.control(widget, "button", via, "notify::expanded")
        elif isinstance(widget, Gtk.TreeView):
            self.tree_view(widget, via)
        else:
            # A tab's only signal is for a change of page, which takes two pages.
            if isinstance(widget, Gtk.Notebook) and widget.get_show_tabs() and widget.get_n_pages() > 1:
                self.notebook(widget, via)
            return super().watch(widget, via)
        return True

    def radio_button(self, button, via):
        """GTK also sends `clicked` to the button that loses the choice."""
        control = self.control(button, "radio", via, answers_click=lambda: not button.get_active())
        button.connect("toggled", lambda _: button.get_active() and self.record("activate", control))

    def notebook(self, notebook, via):
        for index in range(notebook.get_n_pages()):
            accessible = notebook.get_accessible().ref_accessible_child(index)
            control = self.add(notebook, f"GtkNotebook {accessible.get_name() or ''}", "tab", via)
            accessible.set_help_text(control.mark)
            self.notebook_tab(notebook, index, control)

    def tree_view(self, view, via):
        """Each row that is not folded away is a control, for which its cells with text stand."""
        cells = [column.get_cells() for column in view.get_columns() if column.get_visible()]
        columns = [
            n for n, drawn in enumerate(cells) if any(isinstance(c, Gtk.CellRendererText) for c in drawn)
        ]
        paths = []
        if view.get_model() is not None:
            view.get_model().foreach(lambda _, path, __: paths.append(path.copy()))
        for row, path in enumerate(path for path in paths if self.shows_row(view, path)):
            control = self.add(view, f"GtkTreeView row {path}", "item", via, answers_click=quiet)
            self.tree_rows[view, str(path)] = control
            for column in columns:
                view.get_accessible().ref_at(row, column).set_help_text(control.mark)

    def shows_row(self, view, path):
        parent = path.copy()
        return path.get_depth() == 1 or (parent.up() and view.row_expanded(parent))

    def popups(self):
        popovers = [w for w in self.descendants(self.window) if isinstance(w, Gtk.Popover)]
        return popovers + [w for w in self.other_windows() if w.get_type_hint() != Gdk.WindowTypeHint.TOOLTIP]

    def answer_has_popup(self):
        return bool(self.popups())

    def answer_close_popups(self):
        for popup in self.popups():
            if isinstance(popup, Gtk.Popover):
                popup.popdown()
            elif isinstance(popup.get_child(), Gtk.Menu):
                popup.get_child().cancel()
            else:
                popup.close()


Gtk3Witness().serve()
