package hook

// A tool is one of a client's own tools.
type tool struct {
	native, name string
	// keys pairs the client's argument names with ours. It must have every
	// argument that says where the tool acts, even if the name is the same.
	keys []rename
	// shell names a shell that is not POSIX.
	shell string
	// unless is an argument with which the tool does something else.
	unless string
}

type rename struct{ native, name string }

const (
	execRun   = "exec/run"
	fileRead  = "file/read"
	fileWrite = "file/write"
	fileEdit  = "file/edit"
	fileGlob  = "file/glob"
	fileGrep  = "file/grep"
	fileList  = "file/list"
	httpFetch = "http/fetch"
	webSearch = "http/search"
	spawn     = "agent/spawn"

	powerShell = "powershell"
)

var (
	filePath = []rename{{"file_path", "path"}, {"path", "path"}}
	search   = []rename{{"path", "path"}, {"glob", "glob"}}
)

var claudeTools = []tool{
	{native: "Bash", name: execRun},
	{native: "PowerShell", name: execRun, shell: powerShell},
	{native: "Monitor", name: execRun, unless: "ws"},
	{native: "Read", name: fileRead, keys: filePath},
	{native: "Write", name: fileWrite, keys: filePath},
	{native: "Edit", name: fileEdit, keys: filePath},
	{native: "MultiEdit", name: fileEdit, keys: filePath},
	{native: "Glob", name: fileGlob, keys: search},
	{native: "Grep", name: fileGrep, keys: search},
	{native: "LS", name: fileList, keys: filePath},
	{native: "NotebookEdit", name: "notebook/edit", keys: []rename{{"notebook_path", "path"}}},
	{native: "WebFetch", name: httpFetch, keys: []rename{{"url", "url"}}},
	{native: "WebSearch", name: webSearch},
	{native: "Agent", name: spawn},
	{native: "Task", name: spawn},
}

var claudeQuiet = []string{
	"AskUserQuestion", "BashOutput", "CronList", "EnterPlanMode", "ExitPlanMode", "KillShell", "ListAgents", "ReportFindings",
	"ScheduleWakeup", "StructuredOutput", "TaskCreate", "TaskGet", "TaskList", "TaskOutput", "TaskStop", "TaskUpdate",
	"TodoRead", "TodoWrite", "ToolSearch",
}

var codexTools = []tool{
	{native: "Bash", name: execRun},
	{native: "apply_patch", name: fileEdit, keys: []rename{{"command", "patch"}}},
	{native: "view_image", name: fileRead, keys: filePath},
	{native: "spawn_agent", name: spawn},
}

var codexQuiet = []string{
	"close_agent", "list_agent_models", "list_agents", "request_user_input", "tool_search", "update_plan", "wait_agent",
}

var geminiSearch = []rename{{"dir_path", "path"}, {"include_pattern", "glob"}}

var geminiTools = []tool{
	{native: "run_shell_command", name: execRun, keys: []rename{{"dir_path", "cwd"}}},
	{native: "read_file", name: fileRead, keys: filePath},
	{native: "write_file", name: fileWrite, keys: filePath},
	{native: "replace", name: fileEdit, keys: filePath},
	{native: "glob", name: fileGlob, keys: geminiSearch},
	{native: "grep_search", name: fileGrep, keys: geminiSearch},
	{native: "list_directory", name: fileList, keys: []rename{{"dir_path", "path"}}},
	{native: "web_fetch", name: httpFetch},
	{native: "google_web_search", name: webSearch},
	{native: "invoke_agent", name: spawn},
}

var geminiQuiet = []string{
	"ask_user", "complete_task", "enter_plan_mode", "exit_plan_mode", "list_background_processes", "read_background_output",
	"update_topic", "write_todos",
}

var copilotSearch = []rename{{"paths", "paths"}, {"glob", "glob"}}

var copilotTools = []tool{
	{native: "bash", name: execRun},
	{native: "powershell", name: execRun, shell: powerShell},
	{native: "view", name: fileRead, keys: filePath},
	{native: "create", name: fileWrite, keys: []rename{{"path", "path"}, {"file_text", "content"}}},
	{native: "edit", name: fileEdit, keys: []rename{{"path", "path"}, {"old_str", "old_string"}, {"new_str", "new_string"}}},
	{native: "apply_patch", name: fileEdit, keys: []rename{{"input", "patch"}}},
	{native: "glob", name: fileGlob, keys: copilotSearch},
	{native: "grep", name: fileGrep, keys: copilotSearch},
	{native: "rg", name: fileGrep, keys: copilotSearch},
	{native: "web_fetch", name: httpFetch, keys: []rename{{"url", "url"}}},
	{native: "web_search", name: webSearch},
	{native: "task", name: spawn},
}

// sql reaches only the session's own to-do tables.
var copilotQuiet = []string{
	"ask_user", "exit_plan_mode", "fetch_copilot_cli_documentation", "list_agents", "list_bash", "list_powershell", "read_agent",
	"read_bash", "read_powershell", "report_intent", "sql", "stop_bash", "stop_powershell", "task_complete", "update_todo", "write_agent",
}

// copilotAliases are the names that Copilot gives its tools when it runs a hook written for Claude Code.
var copilotAliases = []rename{
	{"Bash", "bash"}, {"Read", "view"}, {"Write", "create"}, {"Edit", "edit"}, {"Glob", "glob"}, {"Grep", "grep"},
	{"WebFetch", "web_fetch"}, {"WebSearch", "web_search"}, {"Agent", "task"}, {"Task", "task"}, {"AskUserQuestion", "ask_user"},
}

var cursorTools = []tool{
	{native: "Shell", name: execRun, keys: []rename{{"working_directory", "cwd"}, {"cwd", "cwd"}}},
	{native: "Read", name: fileRead, keys: filePath},
	{native: "Write", name: fileWrite, keys: []rename{{"file_path", "path"}, {"path", "path"}, {"contents", "content"}}},
	{native: "Edit", name: fileEdit, keys: filePath},
	{native: "Delete", name: fileWrite, keys: filePath},
	{native: "Grep", name: fileGrep, keys: []rename{{"file_path", "path"}, {"path", "path"}, {"glob", "glob"}}},
	{native: "WebFetch", name: httpFetch, keys: []rename{{"url", "url"}}},
	{native: "WebSearch", name: webSearch},
	{native: "Task", name: spawn},
}

var cursorQuiet = []string{"AskQuestion", "TodoWrite"}
