//! The HTML page that shows a trace. Sections are only ever appended, so the page has no closing tags.

use serde_json::Value;

use crate::base::readable;

pub const HEAD: &str = include_str!("head.html");

fn escaped(text: &str) -> String {
    html_escape::encode_quoted_attribute(text).into_owned()
}

/// Renders one line of the trace as an HTML section.
pub fn section(number: usize, line: &Value) -> String {
    let text = |key: &str| escaped(line[key].as_str().unwrap_or_default());
    let fields = |value: &Value| escaped(&value.as_object().map(readable::render).unwrap_or_default());
    let (class, outcome) = match line.get("error") {
        Some(error) => ("failed", error),
        None => ("done", &line["result"]),
    };
    let picture = match line.get("picture") {
        Some(_) => format!(
            r#"<a href="{0}"><img src="{0}" loading="lazy" alt="The screen after step {number}"></a>"#,
            text("picture")
        ),
        None => String::new(),
    };
    format!(
        "<section class=\"{class}\"><div><h2>{number}. {} <small>{class}, {} ms, {}</small></h2>\n<pre class=\"given\">{}</pre><pre>{}</pre></div>{picture}</section>\n",
        text("tool"),
        line["ms"],
        text("time"),
        fields(&line["arguments"]),
        fields(outcome),
    )
}
