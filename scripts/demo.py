"""Start a server, annotate the opening of the Iliad through gRPC, and stop it."""

import os
import secrets
import subprocess
import sys

import deltos
from deltos.cli.tables import format_table

ILIAD = """μῆνιν ἄειδε θεὰ Πηληϊάδεω Ἀχιλῆος
οὐλομένην, ἣ μυρί’ Ἀχαιοῖς ἄλγε’ ἔθηκε."""


def main() -> None:
    access_token = secrets.token_hex()
    command = [sys.executable, "-m", "deltos", "serve", "--port", "0", "--no-web"]
    environment = os.environ | {"DELTOS_TOKEN": access_token}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            assert server.stdout is not None
            if not (address := server.stdout.readline().strip()):
                sys.exit(server.wait())
            with deltos.connect(address, token=access_token) as client:
                (sentence,) = client.annotate(ILIAD).sentences
            rows = [
                tuple(
                    map(
                        str,
                        (
                            position,
                            token.surface,
                            token.lemma,
                            token.upos,
                            token.xpos,
                            token.head,
                            token.relation,
                        ),
                    )
                )
                for position, token in enumerate(sentence, 1)
            ]
            print(
                format_table([("", "word", "lemma", "class", "tag", "head", "relation"), *rows]),
                flush=True,
            )
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
