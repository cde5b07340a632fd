package main

import "github.com/spf13/cobra"

func signCommand() *cobra.Command { return &cobra.Command{Use: "sign"} }
