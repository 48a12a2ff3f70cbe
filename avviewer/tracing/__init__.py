"""From a vessel mask to segments, links and trees."""
