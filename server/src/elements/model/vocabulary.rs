//! The roles and states that an element can have.
//!
//! Their names and numbers are borrowed from AT-SPI, and must not change: replies show the names, and the file
//! of refs holds the numbers. Another source of elements picks the nearest entry.

/// Declares an enum whose variants have a name, and are numbered from 0 in the order given.
macro_rules! vocabulary {
    ($(#[$attribute:meta])* $enum:ident { $($variant:ident = $name:literal,)* }) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $enum {
            $($variant,)*
        }

        impl $enum {
            /// Every variant, at the index that is its number.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// The name that JSON replies show.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

vocabulary! {
    /// What kind of thing an element is.
    #[derive(serde::Serialize, serde::Deserialize)]
    #[serde(from = "u32", into = "u32")]
    Role {
        Invalid = "invalid",
        AcceleratorLabel = "accelerator label",
        Alert = "alert",
        Animation = "animation",
        Arrow = "arrow",
        Calendar = "calendar",
        Canvas = "canvas",
        CheckBox = "check box",
        CheckMenuItem = "check menu item",
        ColorChooser = "color chooser",
        ColumnHeader = "column header",
        ComboBox = "combo box",
        DateEditor = "date editor",
        DesktopIcon = "desktop icon",
        DesktopFrame = "desktop frame",
        Dial = "dial",
        Dialog = "dialog",
        DirectoryPane = "directory pane",
        DrawingArea = "drawing area",
        FileChooser = "file chooser",
        Filler = "filler",
        FocusTraversable = "focus traversable",
        FontChooser = "font chooser",
        Frame = "frame",
        GlassPane = "glass pane",
        HtmlContainer = "html container",
        Icon = "icon",
        Image = "image",
        InternalFrame = "internal frame",
        Label = "label",
        LayeredPane = "layered pane",
        List = "list",
        ListItem = "list item",
        Menu = "menu",
        MenuBar = "menu bar",
        MenuItem = "menu item",
        OptionPane = "option pane",
        PageTab = "page tab",
        PageTabList = "page tab list",
        Panel = "panel",
        PasswordText = "password text",
        PopupMenu = "popup menu",
        ProgressBar = "progress bar",
        Button = "button",
        RadioButton = "radio button",
        RadioMenuItem = "radio menu item",
        RootPane = "root pane",
        RowHeader = "row header",
        ScrollBar = "scroll bar",
        ScrollPane = "scroll pane",
        Separator = "separator",
        Slider = "slider",
        SpinButton = "spin button",
        SplitPane = "split pane",
        StatusBar = "status bar",
        Table = "table",
        TableCell = "table cell",
        TableColumnHeader = "table column header",
        TableRowHeader = "table row header",
        TearoffMenuItem = "tearoff menu item",
        Terminal = "terminal",
        Text = "text",
        ToggleButton = "toggle button",
        ToolBar = "tool bar",
        ToolTip = "tool tip",
        Tree = "tree",
        TreeTable = "tree table",
        Unknown = "unknown",
        Viewport = "viewport",
        Window = "window",
        Extended = "extended",
        Header = "header",
        Footer = "footer",
        Paragraph = "paragraph",
        Ruler = "ruler",
        Application = "application",
        Autocomplete = "autocomplete",
        Editbar = "editbar",
        Embedded = "embedded",
        Entry = "entry",
        Chart = "chart",
        Caption = "caption",
        DocumentFrame = "document frame",
        Heading = "heading",
        Page = "page",
        Section = "section",
        RedundantObject = "redundant object",
        Form = "form",
        Link = "link",
        InputMethodWindow = "input method window",
        TableRow = "table row",
        TreeItem = "tree item",
        DocumentSpreadsheet = "document spreadsheet",
        DocumentPresentation = "document presentation",
        DocumentText = "document text",
        DocumentWeb = "document web",
        DocumentEmail = "document email",
        Comment = "comment",
        ListBox = "list box",
        Grouping = "grouping",
        ImageMap = "image map",
        Notification = "notification",
        InfoBar = "info bar",
        LevelBar = "level bar",
        TitleBar = "title bar",
        BlockQuote = "block quote",
        Audio = "audio",
        Video = "video",
        Definition = "definition",
        Article = "article",
        Landmark = "landmark",
        Log = "log",
        Marquee = "marquee",
        Math = "math",
        Rating = "rating",
        Timer = "timer",
        Static = "static",
        MathFraction = "math fraction",
        MathRoot = "math root",
        Subscript = "subscript",
        Superscript = "superscript",
        DescriptionList = "description list",
        DescriptionTerm = "description term",
        DescriptionValue = "description value",
        Footnote = "footnote",
        ContentDeletion = "content deletion",
        ContentInsertion = "content insertion",
        Mark = "mark",
        Suggestion = "suggestion",
        PushButtonMenu = "push button menu",
        Switch = "switch",
    }
}

vocabulary! {
    /// A changeable condition of an element, such as checked or focused.
    State {
        Invalid = "invalid",
        Active = "active",
        Armed = "armed",
        Busy = "busy",
        Checked = "checked",
        Collapsed = "collapsed",
        Defunct = "defunct",
        Editable = "editable",
        Enabled = "enabled",
        Expandable = "expandable",
        Expanded = "expanded",
        Focusable = "focusable",
        Focused = "focused",
        HasTooltip = "has-tooltip",
        Horizontal = "horizontal",
        Iconified = "iconified",
        Modal = "modal",
        MultiLine = "multi-line",
        Multiselectable = "multiselectable",
        Opaque = "opaque",
        Pressed = "pressed",
        Resizable = "resizable",
        Selectable = "selectable",
        Selected = "selected",
        Sensitive = "sensitive",
        Showing = "showing",
        SingleLine = "single-line",
        Stale = "stale",
        Transient = "transient",
        Vertical = "vertical",
        Visible = "visible",
        ManagesDescendants = "manages-descendants",
        Indeterminate = "indeterminate",
        Required = "required",
        Truncated = "truncated",
        Animated = "animated",
        InvalidEntry = "invalid-entry",
        SupportsAutocompletion = "supports-autocompletion",
        SelectableText = "selectable-text",
        IsDefault = "is-default",
        Visited = "visited",
        Checkable = "checkable",
        HasPopup = "has-popup",
        ReadOnly = "read-only",
    }
}

impl From<u32> for Role {
    fn from(number: u32) -> Self {
        Self::ALL.get(number as usize).copied().unwrap_or(Self::Unknown)
    }
}

impl From<Role> for u32 {
    fn from(role: Role) -> Self {
        role as Self
    }
}
