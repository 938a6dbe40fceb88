"""Runs the command as `python -m bayesgrade_xl`, for when its folder is not on the PATH."""

from bayesgrade_xl.cli import run

if __name__ == "__main__":
    run()
