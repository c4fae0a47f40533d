//! MCP on stdio. `docs/mcp.md` says which client needs what.

use std::collections::HashSet;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use rmcp::model::{self, CallToolResult, ContentBlock, ServerCapabilities, ToolAnnotations};
use rmcp::service::{RequestContext, RoleServer};
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::{ErrorData, ServerHandler};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::mcp_input;
use crate::failure::{Category, Failure, Result};
use crate::tools::{self, Arguments, Call, Reply, Server};

const INSTRUCTIONS: &str = include_str!("instructions.txt");

struct Handler {
    server: Arc<Server>,
    end_of_input: CancellationToken,
}

pub async fn serve(server: Server) {
    let (stdin, stdout) = rmcp::transport::io::stdio_pipes();
    let end_of_input = CancellationToken::new();
    let input = mcp_input::relay(stdin, end_of_input.clone());
    let transport = AsyncRwTransport::new(input, stdout).with_max_line_length(mcp_input::LINE_BYTES);
    // Without rmcp's handshake, which would end the server over the order of a client's first messages.
    let service =
        rmcp::service::serve_directly(Handler { server: Arc::new(server), end_of_input }, transport, None);
    let _ = service.waiting().await;
}

impl Handler {
    async fn call(
        &self,
        name: &str,
        arguments: Arguments,
        context: RequestContext<RoleServer>,
    ) -> Result<Reply> {
        let client = context.client_info().map(|client| client.name.clone());
        let (tool, call) = (tools::find(name)?, Call::new(self.server.clone()).by(client));
        // Reads may finish, so that requests can be piped in.
        let abandoned = async {
            if tool.read_only { std::future::pending().await } else { self.end_of_input.cancelled().await }
        };
        tokio::select! {
            biased;
            () = context.ct.cancelled() => {}
            () = abandoned => {}
            outcome = tool.call(arguments, &call) => return outcome,
        }
        call.cancel().await;
        let hint = "Keep the server's input open until the reply has come.";
        Err(Failure::new(Category::ExecutionFailure, "cancelled", "the call was abandoned", hint)
            .with("input_sent", Value::Null))
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> model::ServerConfig {
        model::ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(model::Implementation::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS.trim_end())
    }

    /// We send no log messages, but some clients take a refusal for a broken server.
    #[expect(deprecated)]
    async fn set_level(
        &self,
        _: model::SetLevelRequestParams,
        _: RequestContext<RoleServer>,
    ) -> std::result::Result<(), ErrorData> {
        Ok(())
    }

    async fn list_tools(
        &self,
        _: Option<model::PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> std::result::Result<model::ListToolsResult, ErrorData> {
        let mut described = HashSet::new();
        let describe = |tool: &tools::Entry| {
            model::Tool::new(
                tool.name,
                tool.description.clone(),
                tools::schema::without_repeats(&tool.schema, &mut described),
            )
            .with_annotations(ToolAnnotations::new().read_only(tool.read_only))
        };
        Ok(model::ListToolsResult::with_all_items(tools::REGISTRY.iter().map(describe).collect()))
    }

    async fn call_tool(
        &self,
        request: model::CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> std::result::Result<model::CallToolResponse, ErrorData> {
        let result = match self.call(&request.name, request.arguments.unwrap_or_default(), context).await {
            Ok(Reply { data, image }) => {
                let image = image.map(|image| {
                    ContentBlock::image(BASE64_STANDARD.encode(image.bytes), image.format.mime_type())
                });
                CallToolResult::success(
                    image.into_iter().chain([ContentBlock::text(Value::Object(data).to_string())]).collect(),
                )
            }
            Err(failure) => {
                CallToolResult::error(vec![ContentBlock::text(failure.envelope(&request.name).to_string())])
            }
        };
        Ok(result.into())
    }
}
