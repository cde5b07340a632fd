"""Refunds the charge whose id is on standard input, with the official Stripe SDK."""

import os
import sys

import stripe

stripe.api_key = os.environ["STRIPE_API_KEY"]
stripe.api_base = os.environ["STRIPE_API_BASE"]
stripe.enable_telemetry = False


def refund(charge: stripe.Charge, key: str | None = None) -> stripe.Refund:
    return stripe.Refund.create(
        charge=charge.id,
        amount=charge.amount // 2,
        metadata={"cause": "late delivery"},
        idempotency_key=key,
    )


def careful(charge: stripe.Charge) -> stripe.Refund:
    """Leaves retries to the SDK, under an Idempotency-Key that is the same even after a restart."""
    stripe.max_network_retries = 2
    return refund(charge, key=f"late-delivery-{charge.id}")


def careless(charge: stripe.Charge) -> stripe.Refund:
    """Retries by itself, so the SDK makes a new key for the second try."""
    stripe.max_network_retries = 0
    try:
        return refund(charge)
    except (stripe.APIConnectionError, stripe.APIError):
        return refund(charge)


def main() -> None:
    manner = {"careful": careful, "careless": careless}[sys.argv[1]]
    try:
        print(manner(stripe.Charge.retrieve(sys.stdin.read().strip())).id)
    except stripe.StripeError as error:
        sys.exit(f"No refund: {error.code}")


if __name__ == "__main__":
    main()
