from gaugewise.cli import main

main(prog_name="gaugewise")
