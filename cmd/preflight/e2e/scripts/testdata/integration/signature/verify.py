"""Verify a signed run without Preflight: verify.py RUN PUBLIC.pem."""

import hashlib
import json
import sys
from pathlib import Path

from cryptography.hazmat.primitives.serialization import load_pem_public_key
from securesystemslib.dsse import Envelope
from securesystemslib.signer import SSlibKey


def main(run: Path, public: Path) -> None:
    envelope = Envelope.from_dict(json.loads((run / "attestation.json").read_bytes()))
    # A key id only says which signature to try.
    keyid = next(iter(envelope.signatures))
    key = SSlibKey.from_crypto(load_pem_public_key(public.read_bytes()), keyid)
    envelope.verify([key], 1)
    statement = json.loads(envelope.payload)
    for subject in statement["subject"]:
        digest = hashlib.sha256((run / subject["name"]).read_bytes()).hexdigest()
        if digest != subject["digest"]["sha256"]:
            sys.exit(f"{subject['name']} changed")
    print(statement["_type"], statement["predicate"]["verdict"])


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
