suites += {'text': files('test_text.c')}
suites += {'yaml': files('test_yaml.c')}
suites += {'json_stream': files('test_json_stream.c')}
