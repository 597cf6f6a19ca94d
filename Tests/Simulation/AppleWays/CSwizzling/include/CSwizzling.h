// It only has work to do at load time.
