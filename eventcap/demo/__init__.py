"""The synthetic demo data: videos of coloured shapes, with captions, sound and speech."""
