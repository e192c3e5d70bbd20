//! The one table of agents' tools: what each is for, and how its input and result are read.

/// What a tool does, where that decides how its input and result are read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// Its result is the text of the one file that its input names.
    Read,
    /// It runs a command line.
    Shell,
    /// It changes a file.
    Edit,
}

impl Role {
    /// The role of the tool with exactly this name, if it has one.
    pub fn of(tool: &str) -> Option<Role> {
        TOOLS.iter().find(|group| group.role.is_some() && group.names.contains(&tool))?.role
    }

    /// The word that the `role` field has for it.
    pub fn name(self) -> &'static str {
        match self {
            Role::Read => "read",
            Role::Shell => "shell",
            Role::Edit => "edit",
        }
    }
}

/// Tools that have the same family and the same role.
pub struct ToolGroup {
    /// The family of their calls. A shell call with a command takes that command's family instead.
    pub family: &'static str,
    /// Their role, if they have one.
    pub role: Option<Role>,
    /// Their names. In a group with no role, `*` stands for any text, and such a name matches in any case.
    pub names: &'static [&'static str],
}

/// The family of an MCP tool that the table does not list.
pub const MCP_FAMILY: &str = "mcp";
/// The family of any other tool or program that no table lists.
pub const OTHER_FAMILY: &str = "other";

/// The tools of every agent. An exact name wins over a pattern, and an earlier pattern over a later one.
#[rustfmt::skip]
pub const TOOLS: &[ToolGroup] = &[
    with_role(Role::Read, "read", &["Read", "read_file", "read"]),
    with_role(Role::Shell, OTHER_FAMILY, &[
        "Bash", "PowerShell", "exec_command", "shell_command", "shell", "local_shell", "run_shell_command",
        "powershell", "bash",
    ]),
    // Codex's `exec` takes a script, which need not run any command.
    with_role(Role::Shell, "process", &["exec"]),
    with_role(Role::Edit, "edit", &["Edit", "MultiEdit", "Write", "NotebookEdit", "replace", "write_file"]),
    with_role(Role::Edit, "edit", &["apply_patch", "multiedit", "patch", "write", "edit"]),
    // These have no role, because their results are not the lines of one file.
    group("read", &[
        "NotebookRead", "read_many_files", "view_image", "ReadMcpResourceTool", "read_mcp_resource",
    ]),
    group("search", &["Grep", "LSP", "search_file_content", "grep_search", "lsp", "grep"]),
    group("list", &["Glob", "LS", "glob", "list_directory", "list_dir", "list", "ls", "find"]),
    group("web", &[
        "WebFetch", "WebSearch", "web_search", "web_fetch", "google_web_search", "webfetch", "websearch",
        "codesearch",
    ]),
    group("browser", &[
        "mcp__*playwright*", "mcp__*puppeteer*", "mcp__*chrome*", "mcp__*browser*", "mcp__claude_preview__*",
        "*screenshot*",
    ]),
    group("device", &[
        "computer", "mcp__computer*", "mcp__*simulator*", "mcp__*mobile*", "mcp__*android*", "mcp__*maestro*",
    ]),
    group("agent", &[
        "Task", "Agent", "TaskOutput", "TaskStop", "SendMessage", "Workflow", "spawn_agent", "wait_agent",
        "close_agent", "send_input", "delegate_to_agent", "invoke_agent", "followup_task", "send_message",
        "interrupt_agent", "list_agents", "resume_agent", "task", "subagent",
    ]),
    group("plan", &[
        "TodoWrite", "TodoRead", "TaskCreate", "TaskUpdate", "TaskList", "TaskGet", "EnterPlanMode",
        "ExitPlanMode", "exit_plan_mode", "AskUserQuestion", "update_plan", "write_todos", "todowrite",
        "todoread", "question",
    ]),
    group("skill", &[
        "Skill", "SlashCommand", "ToolSearch", "activate_skill", "list_mcp_resources", "ListMcpResourcesTool",
        "tool_search", "skill",
    ]),
    group("process", &["BashOutput", "KillBash", "KillShell", "Monitor", "write_stdin", "wait"]),
    // Copilot CLI's.
    with_role(Role::Read, "read", &["view"]),
    with_role(Role::Edit, "edit", &["create"]),
    group("search", &["rg"]),
    group("agent", &["read_agent", "write_agent"]),
    group("plan", &["ask_user", "report_intent", "update_todo", "task_complete"]),
    group("process", &["read_bash", "write_bash", "stop_bash", "list_bash"]),
    group("process", &["read_powershell", "write_powershell", "stop_powershell", "list_powershell"]),
];

/// Claude Code's shell tool.
pub const BASH: &str = "Bash";
/// Claude Code's tool that invokes a skill.
pub const SKILL: &str = "Skill";
/// What Anthropic and OpenAI both call the search that their servers run.
pub const WEB_SEARCH: &str = "web_search";
/// Anthropic's server tool that consults another model.
pub const ADVISOR: &str = "advisor";

/// Whether this is one of Claude Code's tools that start a subagent.
pub fn starts_subagent(tool: &str) -> bool {
    matches!(tool, "Agent" | "Task")
}

/// Whether a call of this tool, with this JSON input, gives a file's rows with their numbers.
pub fn numbers_rows(tool: &str, input: &str) -> bool {
    // OpenCode's `read` numbers its rows and pi's does not. Only the name of the path tells them apart.
    tool == "Read" || (tool == "read" && weighbridge_json::member(input, "filePath").is_some())
}

/// Whether the table has a tool of exactly this name, so that the meaning of its input is known.
pub fn is_listed(tool: &str) -> bool {
    TOOLS.iter().any(|group| group.names.contains(&tool))
}

/// Claude Code's tools that it works with, asks with, or reaches other tools through. One may go unused
/// for weeks, and still be needed.
#[rustfmt::skip]
const ESSENTIAL: &[&str] = &[
    "Read", "Edit", "MultiEdit", "Write", "Bash", "PowerShell", "Grep", "Glob", "LS",
    "BashOutput", "KillBash", "KillShell", "Task", "Agent", "TaskOutput", "TaskStop", "SendMessage",
    "Skill", "SlashCommand", "ToolSearch", "AskUserQuestion", "EnterPlanMode", "ExitPlanMode", "exit_plan_mode",
    "StructuredOutput",
];

/// Whether the agent needs this tool, so that turning it off is never advised.
pub fn is_essential(tool: &str) -> bool {
    ESSENTIAL.contains(&tool)
}

const fn group(family: &'static str, names: &'static [&'static str]) -> ToolGroup {
    ToolGroup { family, role: None, names }
}

const fn with_role(role: Role, family: &'static str, names: &'static [&'static str]) -> ToolGroup {
    ToolGroup { family, role: Some(role), names }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_tool_is_listed_twice() {
        let mut seen = std::collections::HashSet::new();
        for name in TOOLS.iter().flat_map(|group| group.names) {
            assert!(seen.insert(name), "{name}");
        }
    }

    #[test]
    fn a_role_goes_by_the_exact_name() {
        assert_eq!(Role::of("read_file"), Some(Role::Read));
        assert_eq!(Role::of("exec"), Some(Role::Shell));
        assert_eq!(Role::of("Write"), Some(Role::Edit));
        assert_eq!(Role::of("apply_patch"), Some(Role::Edit));
        assert_eq!(Role::of("view_image"), None);
        assert_eq!(Role::of("BASH"), None);
    }
}
