package main

import "github.com/spf13/cobra"

func workerCommand() *cobra.Command { return &cobra.Command{Use: "worker"} }
