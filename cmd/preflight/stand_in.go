package main

import "github.com/preflight/preflight/engine"

func init() { engine.StandIn() }
