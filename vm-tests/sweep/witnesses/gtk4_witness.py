"""The witness inside a GTK 4 app, with or without libadwaita. It marks an accessible by its help text."""

import gi

gi.require_version("Gdk", "4.0")
gi.require_version("Gtk", "4.0")
gi.require_version("Adw", "1")
from gi.repository import Adw, Gdk, Gtk
from gtk_witness import GtkWitness, type_name
from witness import unambiguous

INPUTS = {
    Gdk.EventType.BUTTON_PRESS: "press",
    Gdk.EventType.SCROLL: "input",
    Gdk.EventType.KEY_PRESS: "input",
}
ITEM_ROLES = (Gtk.AccessibleRole.LIST_ITEM, Gtk.AccessibleRole.GRID_CELL)


def is_bar_of_bottom_sheet(widget):
    sheet = widget.get_ancestor(Adw.BottomSheet)
    return isinstance(widget, Gtk.Button) and sheet and widget.get_child() == sheet.get_bottom_bar()


class Gtk4Witness(GtkWitness):
    def __init__(self):
        super().__init__()
        self.last_input = None

    def children(self, widget):
        child = widget.get_first_child()
        while child is not None:
            yield child
            child = child.get_next_sibling()

    def attach(self, widget, control):
        widget.update_property([Gtk.AccessibleProperty.HELP_TEXT], [control.mark])
        controller = Gtk.EventControllerLegacy(propagation_phase=Gtk.PropagationPhase.CAPTURE)
        controller.connect("event", lambda *_: self.on_event(controller.get_current_event(), control))
        widget.add_controller(controller)

    def on_event(self, event, control):
        """GTK shows an event to each widget on the way to its target, so the last to see it got it."""
        if kind := INPUTS.get(event.get_event_type()):
            if self.events and self.last_input == (kind, event.get_time(), len(self.events)):
                self.events.pop()
            self.record(kind, control)
            self.last_input = (kind, event.get_time(), len(self.events))
        return Gdk.EVENT_PROPAGATE

    def on_edit_end(self, entry, handler):
        focus = Gtk.EventControllerFocus()
        focus.connect("leave", handler)
        text = entry.get_delegate() or entry
        text.add_controller(focus)
        text.connect("activate", handler)

    def can_switch_to(self, page):
        return isinstance(page.get_parent(), Gtk.Stack | Adw.ViewStack)

    def switch_to(self, page):
        stack = page.get_parent()
        if isinstance(notebook := stack.get_parent(), Gtk.Notebook):
            notebook.set_current_page(notebook.page_num(page))
        else:
            stack.set_visible_child(page)

    def is_menu_item(self, widget):
        return type_name(widget) == "GtkModelButton"

    def ends_the_sweep(self, widget):
        return isinstance(widget, Gtk.WindowControls) or super().ends_the_sweep(widget)

    def watch(self, widget, via):
        if isinstance(widget, Gtk.Popover):
            pass
        elif isinstance(widget, Gtk.MenuButton):
            self.menu_button(widget, via)
        elif type_name(widget) == "GtkPopoverMenuBarItem":
            self.opener(widget, "menuitem", via)
        elif self.is_menu_item(widget) and widget.props.popover:
            # The pointer opens the submenu as it arrives, and GTK then gives the press to the submenu.
            self.opener(widget, "submenu", via).read = widget.props.popover.get_mapped
        elif self.is_menu_item(widget):
            self.control(widget, "menuitem", via, "clicked")
        elif isinstance(widget, Gtk.CheckButton):
            self.check_button(widget, via)
        elif isinstance(widget, Adw.SwitchRow):
            self.checkable(widget, "switch", via, "notify::active")
        elif isinstance(widget, Adw.SpinRow):
            self.ranged(widget, "number", via)
        elif isinstance(widget, Gtk.DropDown | Adw.ComboRow):
            self.drop_down(widget, via)
        elif isinstance(widget, Gtk.Expander):
            self.control(widget, "button", via, "notify::expanded")
        elif is_bar_of_bottom_sheet(widget):
            # A bottom sheet takes the press on its bar for itself.
            self.control(widget, "button", via)
        elif isinstance(widget, Gtk.ScaleButton | Gtk.ColorDialogButton | Gtk.FontDialogButton):
            self.control(widget, "button", via)
        else:
            self.watch_holder(widget, via)
            return super().watch(widget, via)
        return True

    def watch_holder(self, widget, via):
        """For the controls that may have others inside them."""
        role = widget.get_accessible_role()
        if role == Gtk.AccessibleRole.TAB and widget.get_css_name() == "tab":
            control = self.control(widget, "tab", via)
            if notebook := widget.get_ancestor(Gtk.Notebook):
                tabs = [tab for tab in self.children(widget.get_parent()) if tab.get_css_name() == "tab"]
                self.notebook_tab(notebook, tabs.index(widget), control)
        elif role in ITEM_ROLES and isinstance(widget.get_parent(), Gtk.ListBase | Gtk.FlowBox):
            self.control(widget, "item", via)

    def opener(self, widget, kind, via):
        control = self.control(widget, kind, via)
        for popover in self.children(widget):
            if isinstance(popover, Gtk.Popover):
                self.visit_children(popover, [*via, control.id])
        return control

    def menu_button(self, button, via):
        if button.get_first_child().is_sensitive():
            control = self.opener(button, "button", via)
            control.answers_click = lambda: True
            button.get_first_child().connect("clicked", self.recorder("activate", control))

    def check_button(self, button, via):
        if button.get_first_child().get_css_name() == "radio":
            control = self.control(button, "radio", via, answers_click=lambda: not button.get_active())
            button.connect("toggled", lambda _: button.get_active() and self.record("activate", control))
        else:
            self.checkable(button, "checkbox", via, "toggled")

    def drop_down(self, widget, via):
        def text_of(item):
            return item.get_string() if isinstance(item, Gtk.StringObject) else None

        def read():
            return text_of(widget.get_selected_item())

        options = unambiguous([text_of(item) for item in widget.get_model() or []])
        self.control(widget, "select", via, change="notify::selected", read=read, values=options)

    def popups(self):
        inside = [w for w in self.descendants(self.window) if isinstance(w, Gtk.Popover | Adw.Dialog)]
        return inside + self.other_windows()

    def answer_has_popup(self):
        return bool(self.popups())

    def answer_close_popups(self):
        for popup in self.popups():
            if isinstance(popup, Gtk.Popover):
                popup.popdown()
            elif isinstance(popup, Adw.Dialog):
                popup.force_close()
            else:
                popup.close()


Gtk4Witness().serve()
