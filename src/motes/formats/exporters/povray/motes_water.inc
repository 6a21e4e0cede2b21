// Motes_Water(Take, System): drops that run together into one clear, refracting surface.
// Declare Motes_Water_Material before this file is included, to make it of something else.

#include "motes.inc"

#ifndef (Motes_Sprites_Included) global_settings { max_trace_level 24 adc_bailout 0.01 } #end

#ifndef (Motes_Water_Material)
  #declare Motes_Water_Material = material {
    texture {
      pigment { rgb <0.45, 0.75, 1> transmit 0.92 }
      finish {
        ambient 0 diffuse 0.9 emission 0.3
        specular 3 roughness 0.002
        reflection { 0.03, 1 fresnel } conserve_energy
      }
    }
    interior { ior 1.33 fade_color <0.35, 0.7, 0.9> fade_distance 0.15 fade_power 1001 }
  }
#end

#macro Motes_Water(Motes_Take, Motes_System)
  Motes_Open(Motes_Take, Motes_System)
  #if (Motes_Count)
    blob {
      threshold 0.68
      #for (Index, 1, Motes_Count)
        Motes_Next()
        // At this reach, a drop on its own is as large as its size says.
        #local Reach = max(1.2 * Motes_Size, 1e-6);
        #local Sweep = Motes_Velocity * Motes_Stretch / 2;
        #if (vlength(Sweep) > Reach / 4)
          cylinder { Motes_Position - Sweep, Motes_Position + Sweep, Reach, 1 }
        #else
          sphere { Motes_Position, Reach, 1 }
        #end
      #end
      material { Motes_Water_Material }
      hollow
    }
  #end
#end
