package fault

// Disconnect closes the connection with no answer.
var Disconnect = &Kind{
	Name: "disconnect",
	Tool: &OnTool{LosesReply: always},
}
