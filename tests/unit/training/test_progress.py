from deltos_training.trainer.loop import TrainerState, TrainingConfig


def test_compute_progress_is_capped_after_the_last_step():
    assert TrainerState(examples=118).compute_progress(TrainingConfig(examples=100)) == 1
    assert TrainerState(seconds=70).compute_progress(TrainingConfig(examples=100, minutes=1)) == 1
