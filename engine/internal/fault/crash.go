package fault

// Crash kills the agent while it waits for the answer.
var Crash = &Kind{
	Name: "crash",
	Tool: &OnTool{KillsAgent: true, LosesReply: always},
}
