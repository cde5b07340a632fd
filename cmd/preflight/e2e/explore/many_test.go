//go:build integration

package explore_test

import "testing"

func TestIntegrationTenThousandRandomScenariosCommitNothingUnauthorised(t *testing.T) {
	sample(t, 10_000, "7")
}
