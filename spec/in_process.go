package spec

import "slices"

func decodeInProcess(b *block, tool *Tool) {
	tool.InProcess = b.flag("in_process", false)
	if tool.InProcess && (b.has("upstream") || b.has("command")) {
		b.fail(b.place("in_process"), b.String()+" would run twice", "The agent runs an in_process tool itself. Remove upstream or command, or remove in_process.")
	}
}

// HasInProcessTools reports whether any tool is a function of an agent's own, which only the model proxy can see called.
func (s *Suite) HasInProcessTools() bool {
	return slices.ContainsFunc(s.Tools, func(t *Tool) bool { return t.InProcess })
}
