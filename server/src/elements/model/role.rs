//! How roles are grouped, and what an outline calls them.

use super::Role;

/// The few groups of roles that outlines and actions tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Something to press or to choose a value with.
    Control,
    /// A control that holds text.
    Field,
    /// A row, cell or header of a list, tree or table.
    Item,
    /// A container that gets its own line in an outline, with its contents below it.
    Group,
    /// Layout, or plain text.
    Other,
}

/// Other words that people use for roles, each with the outline's words for the roles that they may mean.
const SYNONYMS: &[(&[&str], &[&str])] = &[
    (&["button", "pushbutton", "menubutton"], &["button", "toggle"]),
    (&["switch", "toggle", "togglebutton", "toggleswitch"], &["switch", "toggle", "checkbox"]),
    (&["checkbox", "check", "checkbutton", "tickbox"], &["checkbox", "switch", "toggle", "check menu item"]),
    (&["radio", "radiobutton"], &["radio", "radio menu item"]),
    (
        &["textbox", "entry", "input", "field", "edit", "textfield", "textinput", "inputfield", "textarea"],
        &["textbox", "password", "spinbutton"],
    ),
    (&["search", "searchbox", "searchfield", "editor"], &["textbox"]),
    (&["spinbutton", "spinbox", "spinner", "number", "stepper"], &["spinbutton"]),
    (&["option", "item"], &["item", "menuitem", "cell", "radio"]),
    (&["row", "listitem", "treeitem"], &["item", "cell"]),
    (&["cell", "gridcell"], &["cell", "item"]),
    (&["select", "dropdown", "combobox", "combo", "picker"], &["combobox"]),
    (&["select", "list", "listbox"], &["list"]),
    (&["listbox"], &["combobox"]),
    (&["menu", "submenu", "menuitem", "menuitemcheckbox", "menuitemradio"], &["menu", "menuitem"]),
    (&["list", "table", "grid", "tree", "treegrid", "treeview"], &["table", "list"]),
    (&["header", "columnheader", "rowheader"], &["header", "heading"]),
    (&["heading", "title"], &["heading"]),
    (&["slider", "range", "scale"], &["slider"]),
    (&["progress", "progressbar", "meter"], &["progress"]),
    (&["link", "hyperlink", "anchor"], &["link"]),
    (&["image", "img", "icon", "picture"], &["image", "icon"]),
    (&["text", "label", "statictext", "paragraph"], &["text"]),
    (&["dialog", "alert", "alertdialog", "modal"], &["dialog", "alert"]),
    (&["document", "page", "webarea"], &["document"]),
];

impl Role {
    pub fn is(self, roles: &[Self]) -> bool {
        roles.contains(&self)
    }

    /// The outline's word for it, which is ARIA's where there is one.
    pub fn word(self) -> &'static str {
        use Role::*;
        match self {
            Button | PushButtonMenu => "button",
            ToggleButton => "toggle",
            CheckBox => "checkbox",
            RadioButton => "radio",
            ComboBox => "combobox",
            Entry | Text | Editbar => "textbox",
            PasswordText => "password",
            DateEditor => "date",
            SpinButton => "spinbutton",
            MenuItem | CheckMenuItem | RadioMenuItem => "menuitem",
            Menu | PopupMenu => "menu",
            PageTab => "tab",
            ListItem | TreeItem => "item",
            List | ListBox => "list",
            Table | Tree | TreeTable => "table",
            TableCell => "cell",
            ColumnHeader | RowHeader | TableColumnHeader | TableRowHeader => "header",
            ProgressBar | LevelBar => "progress",
            Dialog | FileChooser => "dialog",
            Label | Static | Paragraph | Section | Caption => "text",
            DocumentWeb | DocumentFrame | DocumentText | DocumentSpreadsheet | DocumentPresentation => {
                "document"
            }
            _ => self.name(),
        }
    }

    pub fn kind(self) -> Kind {
        match self.word() {
            "button" | "toggle" | "checkbox" | "radio" | "combobox" | "menuitem" | "menu" | "tab"
            | "link" | "slider" | "switch" | "progress" | "date" | "dial" => Kind::Control,
            "textbox" | "password" | "spinbutton" | "terminal" => Kind::Field,
            "item" | "cell" | "header" => Kind::Item,
            "dialog" | "alert" | "document" | "list" | "table" => Kind::Group,
            _ => Kind::Other,
        }
    }

    /// Whether `wanted` names this role, by the outline's word or by AT-SPI's name. "push button" is AT-SPI's
    /// older name for a button.
    pub fn answers_to(self, wanted: &str) -> bool {
        let wanted = wanted.trim().to_lowercase();
        wanted == self.word() || wanted == self.name() || (wanted == "push button" && self.word() == "button")
    }

    /// Whether a person could mean this role by `wanted`, whatever its letter case, spaces and hyphens.
    pub fn is_like(self, wanted: &str) -> bool {
        let letters = |word: &str| word.to_lowercase().replace([' ', '-', '_'], "");
        let (wanted, own) = (letters(wanted), [self.word(), self.name()]);
        // AT-SPI's name for a text field is "text", which is the outline's word for plain text.
        let is_meant = |word: &&str| *word == self.word() || (*word == self.name() && *word != "text");
        own.map(letters).contains(&wanted)
            || SYNONYMS.iter().any(|(words, meant)| words.contains(&&*wanted) && meant.iter().any(is_meant))
    }

    /// Whether this role's numeric value means anything. The `Value` interface is no guide, because
    /// LibreOffice gives it to every button.
    pub fn has_number(self) -> bool {
        ["slider", "spinbutton", "progress", "cell", "dial", "rating"].contains(&self.word())
    }

    pub fn is_password(self) -> bool {
        self.is(&[Role::PasswordText])
    }
}
