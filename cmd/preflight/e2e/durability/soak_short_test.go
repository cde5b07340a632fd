//go:build linux && !soak

package durability_test

const soakTrials = 400
