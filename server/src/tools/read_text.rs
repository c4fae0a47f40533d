//! Reading an element's text.

use agent_bridge_protocol::{Access, limits, tools};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Call, Tool};
use crate::base::failure::{Category, Code, Failure, Result};
use crate::base::naming;
use crate::base::paging::text_page;
use crate::base::reply::Reply;
use crate::elements::act::Element;
use crate::elements::atspi::text::{self, CellRange, Text};
use crate::elements::model::{Feature, Node, Reach};
use crate::elements::target::{Purpose, Target};
use crate::link::BridgeProxy;

const TEXT_BUDGET: usize = limits::RESULT_BYTES - 2_000;

/// Read an element's whole text, or a table's cells. With no element, the window's document, terminal or text area.
#[derive(Deserialize, JsonSchema)]
pub struct ReadText {
    #[serde(flatten)]
    target: Target,
    /// Cells of a table, such as A1:C20.
    range: Option<String>,
    /// The byte at which to continue cut text.
    offset: Option<usize>,
}

impl Tool for ReadText {
    const NAME: &str = tools::READ_TEXT;
    const ACCESS: Access = Access::Read;

    async fn run(self, call: &Call, bridge: &BridgeProxy) -> Result<Reply> {
        let bad_range = || {
            Failure::invalid(
                "range is not valid",
                format!("Give one such as A1:C20, of at most {} cells.", text::MOST_CELLS),
            )
        };
        let range =
            self.range.as_deref().map(|range| CellRange::parse(range).ok_or_else(bad_range)).transpose()?;
        let element = if self.target.is_empty() {
            self.main_content(call, bridge).await?
        } else {
            call.find_for(Purpose::Read, &self.target, bridge).await?
        };
        let (node, bus) = (element.node()?, &element.scene.bus);
        if node.is_password() {
            return Err(Failure::new(
                Category::MissingPermission,
                "password_field",
                "a password is never read",
                "There is no way to.",
            ));
        }
        let (offset, budget) =
            (self.offset.unwrap_or(0), if call.server.limits_reply_size { TEXT_BUDGET } else { usize::MAX });
        let Text { text, cut } = match range {
            Some(range) if node.offers(Feature::Table) => {
                Text { text: range.read(bus, &node.object).await?, cut: false }
            }
            Some(_) => return Err(Failure::invalid("range needs a table", "Name one, or leave range out.")),
            None if node.walk().any(Node::is_spreadsheet) => {
                return Err(Failure::invalid("a spreadsheet is read by range", "Give one such as A1:C20."));
            }
            None => text::whole(bus, &node.object, offset.saturating_add(budget)).await?,
        };
        let (part, end) = text_page(&text, offset, budget);
        let note = match (end < text.len() || cut, part.is_empty()) {
            (false, _) => None,
            (true, false) => Some(format!("the text is cut; get the rest with offset: {end}")),
            (true, true) => {
                Some("the rest is too long or deep to reach; read an element further in".to_owned())
            }
        };
        let bytes = (!cut).then_some(text.len());
        Ok(Reply::new(json!({ "role": node.role.word(), "name": naming::shortened(&node.name), "text": part, "bytes": bytes })).notes(note))
    }
}

impl ReadText {
    /// Finds the element to read when none is named: the largest document, terminal or text box, or else the
    /// whole window. With `range`, it is the largest table.
    async fn main_content<'a>(&self, call: &'a Call, bridge: &BridgeProxy) -> Result<Element<'a>> {
        let scene = call.scene(bridge).await?;
        let surface = scene.read(self.target.scope.window(&scene).await?, Reach::Visible).await?;
        let holds_text = |node: &&Node| match self.range {
            Some(_) => node.offers(Feature::Table),
            None => ["document", "terminal", "textbox"].contains(&node.role.word()),
        };
        let largest =
            surface.nodes().filter(holds_text).min_by_key(|node| std::cmp::Reverse(node.visible_area()));
        let missing = || {
            Failure::new(
                Category::TargetNotFound,
                Code::ELEMENT_NOT_FOUND,
                "the window has no table",
                "ui_tree shows its text.",
            )
        };
        let object = largest
            .or(surface.roots.last().filter(|_| self.range.is_none()))
            .ok_or_else(missing)?
            .object
            .clone();
        Ok(Element { job: &call.job, scene, surface, object })
    }
}
