//go:build unix

package agent

func sameVariable(a, b string) bool { return a == b }

func (Setting) addSystemVariables(map[string]string) {}
