// Flat shading and the debug views have one fixed light in place of sun and sky.

const TO_FLAT_LIGHT = vec3f(-0.7507, 0.454, 0.48);
