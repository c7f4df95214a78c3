from deltos import Progress, progress_bars


def test_advance_bar_treats_zero_total_as_unknown_and_resets_for_new_stage():
    bar = progress_bars.create_progress_bar(live=False)
    states = []
    for progress in (Progress("reading", 5, 0), Progress("sampling", 1, 40)):
        progress_bars.advance_bar(bar, progress)
        (task,) = bar.tasks
        states.append((task.description, task.completed, task.total))
    assert states == [("reading", 5, None), ("sampling", 1, 40)]
