from bayesgrade_xl.user_folders import data_folder, settings_folder


def test_one_variable_names_both_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("BAYESGRADE_HOME", str(tmp_path))

    assert data_folder() == settings_folder() == tmp_path


def test_an_empty_variable_means_the_usual_folders(monkeypatch):
    monkeypatch.setenv("BAYESGRADE_HOME", "")

    assert data_folder().name == settings_folder().name == "bayesgrade"
