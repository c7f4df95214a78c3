import inspect

import deltos


def test_all_lists_every_public_name():
    public_names = {
        name
        for name, value in vars(deltos).items()
        if name[0] != "_" and not inspect.ismodule(value)
    }
    assert public_names == set(deltos.__all__)
