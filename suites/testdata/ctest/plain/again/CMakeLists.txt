add_test(NAME passes COMMAND true)
