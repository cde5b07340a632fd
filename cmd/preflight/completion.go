package main

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/preflight/preflight/cmd/preflight/internal/run"
	"github.com/preflight/preflight/cmd/preflight/internal/runs"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports/terminal"
	"github.com/preflight/preflight/spec"
)

var completionExamples = map[string]string{
	"bash":       "  source <(preflight completion bash)",
	"zsh":        `  preflight completion zsh > "${fpath[1]}/_preflight"`,
	"fish":       "  preflight completion fish > ~/.config/fish/completions/preflight.fish",
	"powershell": "  preflight completion powershell | Out-String | Invoke-Expression",
}

// addCompletion adds cobra's command, and tells it the values of flags and arguments, which mean the same in every command.
func addCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	completion.Short, completion.Example = "Print the script that completes commands in a shell", completionExamples["bash"]
	completion.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() } // or an unknown shell would exit 0
	for _, shell := range completion.Commands() {
		shell.Example = completionExamples[shell.Name()]
	}
	registerCompletions(root)
}

func registerCompletions(cmd *cobra.Command) {
	oneOf := func(values ...string) cobra.CompletionFunc {
		return cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)
	}
	folder := cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	for name, complete := range map[string]cobra.CompletionFunc{
		"only":     fromScenarios(namesOrIDs),
		"tag":      fromScenarios(func(s *spec.Scenario, _ string) []string { return s.Tags }),
		"var":      completeVariables,
		"category": oneOf(spec.Categories()...), "approvals": oneOf(run.ApprovalModes...),
		"mode": oneOf("socket", "http", "reactions"), "notify": oneOf("always", "on_change"),
		"baseline": completeRuns, "failed": completeRuns, "resume": completeRuns,
		"runs": folder, "record": folder, "replay": folder, "dir": folder, "index-dir": folder,
	} {
		if cmd.Flags().Lookup(name) != nil {
			_ = cmd.RegisterFlagCompletionFunc(name, complete)
		}
	}
	if cmd.ValidArgsFunction == nil && !cmd.HasSubCommands() {
		cmd.ValidArgsFunction = completeArguments
	}
	for _, sub := range cmd.Commands() {
		registerCompletions(sub)
	}
}

// completeArguments picks what to offer from the argument's name in the command's usage line.
func completeArguments(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	names := strings.Fields(cmd.Use)[1:]
	name := ""
	if len(args) < len(names) {
		name = names[len(args)]
	} else if strings.HasSuffix(cmd.Use, "...") {
		name = names[len(names)-1]
	}
	switch strings.TrimSuffix(name, "...") {
	case "RUN", "OLD", "NEW":
		return completeRuns(cmd, args, typed)
	case "[RUN]":
		ids, _ := completeRuns(cmd, args, typed)
		return append(matching(scenariosOfRun(nil), typed), ids...), cobra.ShellCompDirectiveDefault
	case "SCENARIO", "[SCENARIO]":
		return matching(scenariosOfRun(args), typed), cobra.ShellCompDirectiveNoFileComp
	case "", "--key":
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return nil, cobra.ShellCompDirectiveDefault
}

// completeRuns offers the ids of runs, and leaves a path to the shell.
func completeRuns(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	var ids []string
	for _, dir := range runs.Known() {
		if !filepath.IsAbs(dir) {
			ids = append(ids, filepath.Base(dir))
		}
	}
	return matching(ids, typed), cobra.ShellCompDirectiveKeepOrder
}

func scenariosOfRun(args []string) (ids []string) {
	var folder *record.Folder
	if len(args) > 0 {
		folder, _ = runs.Open(args[0])
	} else {
		folder, _ = runs.Newest()
	}
	if folder == nil {
		return nil
	}
	for _, s := range folder.Manifest.Scenarios {
		ids = append(ids, s.ID)
	}
	return ids
}

func fromScenarios(values func(s *spec.Scenario, typed string) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		var offered []string
		if suite := suiteSoFar(cmd, args); suite != nil {
			for _, s := range suite.Scenarios {
				offered = append(offered, values(s, typed)...)
			}
			record.NewRedactor(suite.HiddenValues()).Struct(&offered)
		}
		slices.Sort(offered)
		return matching(slices.Compact(offered), typed), cobra.ShellCompDirectiveNoFileComp
	}
}

func completeVariables(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	var offered []string
	if suite := suiteSoFar(cmd, args); suite != nil {
		for name := range suite.Vars {
			offered = append(offered, name+"=")
		}
	}
	slices.Sort(offered)
	return matching(offered, typed), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}

// suiteSoFar loads the suite that the words up to the cursor name, or returns nil.
func suiteSoFar(cmd *cobra.Command, args []string) *spec.Suite {
	var f suiteFlags
	f.vars, _ = cmd.Flags().GetStringArray("var")
	f.varFiles, _ = cmd.Flags().GetStringArray("var-file")
	suite, _ := spec.Load(pathIn(args), f.options())
	return suite
}

func matching(values []string, typed string) []string {
	return slices.DeleteFunc(values, func(value string) bool { return !strings.HasPrefix(value, typed) || terminal.Clean(value) != value })
}

// namesOrIDs offers a matrix's cells only once its name has been typed.
func namesOrIDs(s *spec.Scenario, typed string) []string {
	if strings.HasPrefix(typed, s.Name) {
		return []string{s.Name, s.ID}
	}
	return []string{s.Name}
}
