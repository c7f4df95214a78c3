from deltos_core.formats import paula


def test_work_metadata_lists_half_centuries():
    assert paula.build_work_metadata({}, [-451, -400])["work_date"] == "m5_1/m5_2/m4_1"
    assert paula.build_work_metadata({}, [-1, 101])["work_date"] == "m1_2/p1_1/p1_2/p2_1"
