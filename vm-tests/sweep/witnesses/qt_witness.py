"""The witness inside a Qt Widgets app. It marks a widget by its object name, which ends its accessible id."""

from PyQt6 import QtWidgets as Qt
from PyQt6.QtCore import QEvent, QObject
from witness import BOOLEANS, TEXTS, Witness, steps_within, unambiguous

INPUTS = {
    QEvent.Type.MouseButtonPress: "press",
    QEvent.Type.MouseButtonDblClick: "press",
    QEvent.Type.Wheel: "input",
    QEvent.Type.KeyPress: "input",
}


def ancestry(widget):
    while widget is not None:
        yield widget
        widget = widget.parentWidget()


def quiet():
    return False


class InputFilter(QObject):
    def __init__(self, on_input):
        super().__init__()
        self.on_input = on_input

    def eventFilter(self, receiver, event):
        if event.type() in INPUTS and isinstance(receiver, Qt.QWidget):
            self.on_input(receiver, event)
        return False


class QtWitness(Witness):
    def __init__(self):
        super().__init__()
        self.by_widget = {}
        # For a widget that draws several controls, a function from a point in it to the one that is there.
        self.part_finders = {}
        self.last_input = None
        self.app = Qt.QApplication.instance()
        self.filter = InputFilter(self.on_input)
        self.app.installEventFilter(self.filter)

    def on_input(self, receiver, event):
        """An event that its first receiver ignores goes on to the parents, which do not count."""
        if self.last_input == self.stamp(event):
            return
        self.last_input = self.stamp(event)
        if receiver in self.part_finders and INPUTS[event.type()] == "press":
            control = self.part_finders[receiver](event.position().toPoint())
        else:
            control = next((self.by_widget[w] for w in ancestry(receiver) if w in self.by_widget), None)
        if control:
            self.record(INPUTS[event.type()], control)

    def stamp(self, event):
        return event.type(), event.timestamp()

    def answer_start(self):
        (self.window,) = (w for w in self.app.topLevelWidgets() if w.isVisible())
        self.visit(self.window)

    def visit(self, widget):
        if not widget.isEnabled() or self.watch(widget):
            return
        for child in widget.children():
            is_inside = isinstance(child, Qt.QWidget) and not child.isWindow()
            if is_inside and (not child.isHidden() or isinstance(widget, Qt.QStackedWidget)):
                self.visit(child)

    def control(self, widget, kind, label="", activation=None, change=None, **observers):
        if activation is None:
            observers["answers_click"] = quiet
        control = self.add(widget, f"{widget.metaObject().className()} {label}", kind, [], **observers)
        self.by_widget[widget] = control
        widget.setObjectName(control.mark)
        for event, signal in (("activate", activation), ("change", change)):
            if signal is not None:
                signal.connect(self.recorder(event, control))
        return control

    def part(self, widget, kind, label, child_index):
        """A tab or an item has no widget, so it is known as a child of its widget's accessible."""
        if not widget.objectName().endswith("-parts"):
            widget.setObjectName(f"sweep-{len(self.controls)}-parts")
        control = self.add(
            widget, f"{widget.metaObject().className()} {label}", kind, [], answers_click=quiet
        )
        control.mark = f"{widget.objectName()}/{child_index}"
        return control

    def watch(self, widget):
        """Watches the widget if it is a control. Says whether all that is inside it has been dealt with."""
        if isinstance(widget, Qt.QAbstractButton):
            self.button(widget)
        elif isinstance(widget, Qt.QComboBox):
            options = unambiguous([widget.itemText(index) for index in range(widget.count())])
            observers = {"read": widget.currentText, "values": options}
            self.control(
                widget, "select", widget.currentText(), change=widget.currentTextChanged, **observers
            )
        elif isinstance(widget, Qt.QAbstractSpinBox):
            self.spin_box(widget)
        elif isinstance(widget, Qt.QSlider | Qt.QDial):
            values = steps_within(widget.minimum(), widget.maximum(), widget.singleStep(), 0)
            self.control(widget, "slider", change=widget.valueChanged, read=widget.value, values=values)
        elif isinstance(widget, Qt.QLineEdit):
            control = self.control(widget, "text", change=widget.textChanged, values=self.texts_for(widget))
            widget.editingFinished.connect(self.commits_on(control, widget.text))
        elif isinstance(widget, Qt.QTextEdit | Qt.QPlainTextEdit):
            observers = {"read": widget.toPlainText, "values": self.texts_for(widget)}
            self.control(widget, "text", change=widget.textChanged, **observers)
        elif isinstance(widget, Qt.QTabBar):
            self.tab_bar(widget)
        elif isinstance(widget, Qt.QListView | Qt.QTableView | Qt.QTreeView):
            self.item_view(widget)
        else:
            return False
        return True

    def texts_for(self, field):
        return [] if field.isReadOnly() else TEXTS

    def button(self, button):
        label = button.text().replace("&", "")
        # These end the app or start a browser.
        if label in ("Close", "Quit", "Help"):
            return
        if isinstance(button, Qt.QCheckBox):

            def read():
                return "mixed" if button.checkState().value == 1 else button.isChecked()

            self.control(
                button, "checkbox", label, button.clicked, button.toggled, read=read, values=BOOLEANS
            )
        elif getattr(button, "menu", lambda: None)():
            self.control(button, "button", label)
        else:
            self.control(button, "button", label, button.clicked)

    def spin_box(self, box):
        if isinstance(box, Qt.QDateTimeEdit):
            parts = (("yyyy-MM-dd", box.Section.DateSections_Mask), ("HH:mm", box.Section.TimeSections_Mask))
            form = "T".join(text for text, mask in parts if box.displayedSections() & mask)
            moments = [box.dateTime().addDays(days).addSecs(days * 660) for days in (-3, 2)]
            allowed = [m for m in moments if box.minimumDateTime() <= m <= box.maximumDateTime()]
            values = [moment.toString(form) for moment in allowed]
            observers = {"read": lambda: box.dateTime().toString(form), "values": values}
            self.control(box, "date", change=box.dateTimeChanged, **observers)
        else:
            digits = box.decimals() if isinstance(box, Qt.QDoubleSpinBox) else 0
            values = steps_within(box.minimum(), box.maximum(), box.singleStep(), digits)
            observers = {"read": lambda: f"{box.value():.{digits}f}", "values": values}
            self.control(box, "number", change=box.valueChanged, **observers)

    def tab_bar(self, bar):
        tabs = {index: self.part(bar, "tab", bar.tabText(index), index) for index in range(bar.count())}
        self.part_finders[bar] = lambda point: tabs.get(bar.tabAt(point))

    def item_view(self, view):
        """Qt numbers the accessible children row by row, and counts the headers among them."""
        model, items = view.model(), {}
        if isinstance(view, Qt.QListView):
            cells = [(model.index(row, 0), row) for row in range(model.rowCount())]
        elif isinstance(view, Qt.QTreeView):
            index, cells = model.index(0, 0), []
            while index.isValid():
                cells.append((index, (len(cells) + 1) * model.columnCount()))
                index = view.indexBelow(index)
        else:
            # A table's cells are all alike and would swamp the figures, so its diagonal stands for them.
            diagonal = range(min(model.rowCount(), model.columnCount()))
            cells = [(model.index(n, n), (n + 1) * (model.columnCount() + 2)) for n in diagonal]
        for index, child_index in cells:
            label = f"{index.row()},{index.column()} {index.data() or ''}"
            items[self.place_of(index)] = self.part(view, "item", label, child_index)
        self.part_finders[view.viewport()] = lambda point: items.get(self.place_of(view.indexAt(point)))

    def place_of(self, index):
        return (*self.place_of(index.parent()), index.row(), index.column()) if index.isValid() else ()

    def answer_show(self, identity):
        """Turns to the pages that the control is on, and says whether it can now be used."""
        widget = self.controls[identity].widget
        for page in ancestry(widget):
            stack = page.parentWidget()
            if isinstance(stack, Qt.QStackedWidget):
                tabs = stack.parentWidget()
                (tabs if isinstance(tabs, Qt.QTabWidget) else stack).setCurrentWidget(page)
        return widget.isVisible() and widget.isEnabled()

    def answer_sync(self):
        self.app.sync()

    def popups(self):
        others = [w for w in self.app.topLevelWidgets() if w is not self.window and w.isVisible()]
        return [w for w in others if w.metaObject().className() != "QTipLabel"]

    def answer_has_popup(self):
        return bool(self.popups())

    def answer_close_popups(self):
        for popup in self.popups():
            popup.close()


QtWitness().serve()
