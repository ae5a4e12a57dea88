package mcp

import "strings"

const (
	methodInitialize  = "initialize"
	methodInitialized = "notifications/initialized"
	methodCancelled   = "notifications/cancelled"
	methodProgress    = "notifications/progress"
	methodLog         = "notifications/message"
	methodSetLevel    = "logging/setLevel"
	methodListen      = "subscriptions/listen"

	methodListTools     = "tools/list"
	methodListPrompts   = "prompts/list"
	methodListResources = "resources/list"
	methodListTemplates = "resources/templates/list"

	methodCall        = "tools/call"
	methodGetPrompt   = "prompts/get"
	methodRead        = "resources/read"
	methodSubscribe   = "resources/subscribe"
	methodUnsubscribe = "resources/unsubscribe"
	methodComplete    = "completion/complete"

	toolsChanged     = "notifications/tools/list_changed"
	promptsChanged   = "notifications/prompts/list_changed"
	resourcesChanged = "notifications/resources/list_changed"
	resourceUpdated  = "notifications/resources/updated"
)

// inputCapability returns what a client declares to take a request from a server, or "" for another method.
func inputCapability(method string) string {
	switch method {
	case "sampling/createMessage", "elicitation/create", "roots/list":
		capability, _, _ := strings.Cut(method, "/")
		return capability
	}
	return ""
}

// policyName is what policy calls a method of one upstream, as in "files/resources:read".
// With a second slash, "files/*" would not cover it.
func policyName(provider, method string) string {
	return provider + "/" + strings.ReplaceAll(method, "/", ":")
}

// isReserved reports whether policy would take a tool's name for a method's.
func isReserved(name string) bool {
	switch method := strings.ReplaceAll(name, ":", "/"); method {
	case methodGetPrompt, methodRead, methodSubscribe, methodComplete, methodLog:
		return !strings.Contains(name, "/")
	default:
		return name == instructionsName || inputCapability(method) != "" && !strings.Contains(name, "/")
	}
}
