"""Events as people and players read them: JSON, WebVTT, SRT and a page."""
