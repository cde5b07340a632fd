//go:build unix

package process

func sameVariable(a, b string) bool { return a == b }

func (Setting) addSystemVariables(map[string]string) {}
