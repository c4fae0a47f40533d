"""What the witnesses of GTK 3 and GTK 4 share. The importer has chosen the version."""

from gi.repository import Gdk, Gtk
from witness import BOOLEANS, TEXTS, Witness, steps_within, unambiguous

# These close the window or leave it out of reach, which would end the sweep.
ENDING_ACTIONS = ("quit", "close", "minimize", "maximize", "fullscreen", "inspector", "adaptive preview")


def ancestry(widget):
    """The widget, and then each one that it is in."""
    while widget is not None:
        yield widget
        widget = widget.get_parent()


def type_name(widget):
    return widget.__gtype__.name


def quiet():
    return False


class GtkWitness(Witness):
    """A subclass knows its version's widget tree, events and further widgets."""

    def __init__(self):
        super().__init__()
        self.by_widget = {}

    def answer_start(self):
        (self.window,) = (window for window in Gtk.Window.list_toplevels() if window.get_mapped())
        self.visit(self.window, [])

    def visit(self, widget, via):
        if isinstance(widget, Gtk.Spinner):
            # Drawn in software, a spinner keeps a whole core busy.
            widget.stop()
        if not widget.get_visible() or not widget.is_sensitive() or self.ends_the_sweep(widget):
            return
        if isinstance(widget, Gtk.Revealer) and not widget.get_reveal_child():
            return
        if not self.watch(widget, via):
            self.visit_children(widget, via)

    def visit_children(self, widget, via):
        for child in self.children(widget):
            if child.get_child_visible() or self.can_switch_to(child):
                self.visit(child, via)

    def can_switch_to(self, page):
        return isinstance(page.get_parent(), Gtk.Stack | Gtk.Notebook)

    def ends_the_sweep(self, widget):
        action = widget.get_action_name() if isinstance(widget, Gtk.Actionable) else None
        words = f"{action} {self.text_in(widget) if self.is_menu_item(widget) else ''}".lower()
        return any(word in words for word in ENDING_ACTIONS)

    def text_in(self, widget):
        if isinstance(widget, Gtk.Label):
            return widget.get_text()
        return next(filter(None, map(self.text_in, self.children(widget))), "")

    def control(self, widget, kind, via, activation=None, change=None, **observers):
        """Watches a widget. `activation` and `change` are the names of its signals."""
        label = (self.text_in(widget) or widget.get_tooltip_text() or "")[:30]
        if activation is None:
            observers.setdefault("answers_click", quiet)
        control = self.add(widget, f"{type_name(widget)} {label}", kind, via, **observers)
        self.by_widget[widget] = control
        self.attach(widget, control)
        for event, signal in (("activate", activation), ("change", change)):
            if signal:
                widget.connect(signal, self.recorder(event, control))
        return control

    def checkable(self, widget, kind, via, signal):
        # The demos never take a check box out of its mixed state, so there is no value to set.
        is_mixed = isinstance(widget, Gtk.CheckButton) and widget.get_inconsistent()
        observers = {"read": widget.get_active, "values": [] if is_mixed else BOOLEANS}
        self.control(widget, kind, via, signal, signal, **observers)

    def ranged(self, widget, kind, via):
        range_ = widget.get_adjustment()
        upper = range_.get_upper() - range_.get_page_size()
        if isinstance(widget, Gtk.Range) and widget.get_restrict_to_fill_level():
            upper = min(upper, widget.get_fill_level())
        digits = max(widget.get_digits(), 0)
        values = steps_within(range_.get_lower(), upper, range_.get_step_increment(), digits)

        def read():
            return f"{widget.get_value():.{digits}f}"

        self.control(
            widget,
            kind,
            via,
            change="notify::value" if kind == "number" else "value-changed",
            read=read,
            values=values,
        )

    def entry(self, widget, via):
        control = self.control(
            widget, "text", via, change="changed", values=TEXTS if widget.get_editable() else []
        )
        self.on_edit_end(widget, self.commits_on(control, widget.get_text))

    def text_view(self, widget, via):
        buffer, values = widget.get_buffer(), TEXTS if widget.get_editable() else []
        control = self.control(widget, "text", via, read=lambda: buffer.props.text, values=values)
        buffer.connect("changed", self.recorder("change", control))

    def combo_box(self, widget, via):
        model = widget.get_model()
        columns = [c for c in range(model.get_n_columns()) if model.get_column_type(c).name == "gchararray"]

        def read():
            if widget.get_has_entry():
                return widget.get_child().get_text()
            return model[row][columns[0]] if columns and (row := widget.get_active_iter()) else None

        options = [row[columns[0]] for row in model if columns and not model.iter_has_child(row.iter)]
        self.control(widget, "select", via, change="changed", read=read, values=unambiguous(options))

    def list_row(self, row, via):
        box = row.get_parent()
        if not isinstance(box, Gtk.ListBox):
            return

        def is_activatable():
            return row.get_activatable() and box.get_activate_on_single_click()

        if is_activatable() or (row.get_selectable() and box.get_selection_mode() != Gtk.SelectionMode.NONE):
            control = self.control(row, "item", via, answers_click=is_activatable)
            box.connect("row-activated", lambda _, which: which == row and self.record("activate", control))

    def notebook_tab(self, notebook, index, control):
        control.answers_click = lambda: notebook.get_current_page() != index
        control.prepare = lambda: notebook.set_current_page(0 if index else 1)
        notebook.connect("switch-page", lambda _, page, to: to == index and self.record("activate", control))

    def watch(self, widget, via):
        """Watches the widget if it is a control. Says whether all that is inside it has been dealt with."""
        if isinstance(widget, Gtk.Switch):
            self.checkable(widget, "switch", via, "notify::active")
        elif isinstance(widget, Gtk.SpinButton):
            self.ranged(widget, "number", via)
        elif isinstance(widget, Gtk.Scale):
            self.ranged(widget, "slider", via)
        elif isinstance(widget, Gtk.ComboBox):
            self.combo_box(widget, via)
        elif isinstance(widget, Gtk.Editable):
            self.entry(widget, via)
        elif isinstance(widget, Gtk.TextView):
            self.text_view(widget, via)
        elif isinstance(widget, Gtk.Button):
            self.control(widget, "button", via, "clicked")
            if isinstance(widget, Gtk.LinkButton):
                # Otherwise it starts a browser.
                widget.connect("activate-link", lambda _: True)
        else:
            if isinstance(widget, Gtk.ListBoxRow):
                self.list_row(widget, via)
            return False
        return True

    def answer_show(self, identity):
        """Turns to the pages that the control is on, and says whether it can now be used."""
        control = self.controls[identity]
        for page in ancestry(control.widget):
            if self.can_switch_to(page):
                self.switch_to(page)
        control.prepare()
        is_moving = any(
            isinstance(w, Gtk.Stack) and w.get_transition_running() for w in ancestry(control.widget)
        )
        widget = control.widget
        return (
            widget.get_mapped()
            and widget.is_sensitive()
            and widget.get_allocated_width() > 1
            and not is_moving
        )

    def answer_sync(self):
        Gdk.Display.get_default().sync()

    def other_windows(self):
        return [w for w in Gtk.Window.list_toplevels() if w != self.window and w.get_mapped()]

    def descendants(self, widget):
        """Those that are mapped."""
        for child in self.children(widget):
            if child.get_mapped():
                yield child
                yield from self.descendants(child)
