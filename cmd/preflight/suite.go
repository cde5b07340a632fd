package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// suiteFlags are those of every command that loads a suite.
type suiteFlags struct {
	vars, varFiles []string
	discovered     map[string][]spec.Offer
}

func (f *suiteFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.vars, "var", nil, "set a variable, as `NAME=VALUE`; so does PREFLIGHT_VAR_<NAME>")
	cmd.Flags().StringArrayVar(&f.varFiles, "var-file", nil, "read variables from an HCL or JSON `FILE`")
}

func (f *suiteFlags) options() spec.Options {
	return spec.Options{Vars: f.vars, VarFiles: f.varFiles, Environ: os.Environ(), Discovered: f.discovered}
}

func (f *suiteFlags) load(cmd *cobra.Command, path string) (*spec.Suite, error) {
	suite, err := spec.Load(path, f.options())
	if err == nil && len(suite.Warnings) > 0 && f.discovered == nil {
		fmt.Fprintf(cmd.ErrOrStderr(), "%s\n\n", suite.Warnings)
	}
	return suite, err
}

func pathIn(args []string) string {
	if len(args) == 0 {
		return "."
	}
	return args[0]
}

// hclFiles returns the files of the suite in a folder. Editors leave hidden twins of those that they have open.
func hclFiles(dir string) (files []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if name := entry.Name(); strings.EqualFold(filepath.Ext(name), ".hcl") && !entry.IsDir() && !strings.HasPrefix(name, ".") {
			files = append(files, filepath.Join(dir, name))
		}
	}
	return files
}

func inSuiteFolder() bool { return len(hclFiles(".")) > 0 }

func registerSelection(cmd *cobra.Command, s *record.Selection) {
	cmd.Flags().StringArrayVar(&s.Only, "only", nil, "choose scenarios by a `GLOB` over their names, or one by its exact id")
	cmd.Flags().StringSliceVar(&s.Categories, "category", nil, "choose the scenarios of a `CATEGORY`")
	cmd.Flags().StringSliceVar(&s.Tags, "tag", nil, "choose the scenarios with a `TAG`")
}
