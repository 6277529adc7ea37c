import gc

from msc_lib.text.garbage import collector_paused


def test_the_collector_runs_again_when_one_threads_pause_ends_as_anothers_begins(monkeypatch):
    first, is_enabled = collector_paused(), gc.isenabled

    def answer_and_end_the_first_pause():
        answer = is_enabled()
        first.__exit__(None, None, None)
        return answer

    try:
        first.__enter__()
        assert not is_enabled()
        with monkeypatch.context() as patch:
            patch.setattr(gc, "isenabled", answer_and_end_the_first_pause)
            with collector_paused():
                pass
        assert is_enabled()
    finally:
        gc.enable()
