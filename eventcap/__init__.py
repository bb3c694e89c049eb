"""Dense video captioning: find the events in a long video and write a sentence for each."""
