"""Start-up refusals: settings that are valid one by one, and that an engine stops on all the same."""
