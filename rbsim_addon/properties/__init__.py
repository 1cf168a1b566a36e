"""The settings that a .blend stores. Their names and enum numbers are the file format, and never change.

Physical quantities are plain SI numbers with the unit in the label, because Blender would multiply a mass or
a speed that it knows as such by the scene's unit scale. Only points on a body are in Blender's own lengths.
"""
