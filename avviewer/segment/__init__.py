"""From a photo to a vessel mask, and from a mask to segments and trees."""
